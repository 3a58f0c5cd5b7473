"""What verifybot knows of the languages that Maven and Gradle build."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from verifybot.languages.language import Language

if TYPE_CHECKING:
    from verifybot.languages.output.types import ConsoleFormat
    from verifybot.languages.toolchains.ecosystem import Ecosystem
    from verifybot.languages.toolchains.sources import DependencyFile
    from verifybot.languages.toolchains.tool import Tool


class JvmLanguage(Language):
    name = "jvm"
    title = "Java"
    endings = (".java", ".kt", ".scala", ".groovy")

    written_test = r"@Test\b[^{]{0,300}?(?:void|fun) (\w+)"
    skip_marker = "@Disabled|@Enabled|assum"

    dependency_manifests = ("pom.xml",)
    programs = ("java", "mvn", "gradle")
    download_caches = (".gradle/caches/modules-2",)
    program_names = MappingProxyType({"jdk": "javac", "maven": "mvn"})
    old_toolchain = (
        r"(?:invalid (?:target|source) release: |release version )\d+(?: not supported)?"
        r"|has been compiled by a more recent version of the Java Runtime"
    )
    registries = (
        "https://repo.maven.apache.org/",
        "https://repo1.maven.org/",
        "https://plugins.gradle.org/",
        "https://plugins-artifacts.gradle.org/",
    )

    def ecosystem(self) -> Ecosystem:
        from verifybot.languages.jvm.project import Jvm

        return Jvm(self.endings)

    def dependency_files(self) -> Sequence[DependencyFile]:
        from verifybot.languages.jvm.dependencies import FILES

        return FILES

    def tools(self) -> Sequence[Tool]:
        from verifybot.languages.jvm.tools import TABLE

        return TABLE

    def console_formats(self) -> Sequence[ConsoleFormat]:
        from verifybot.languages.jvm.build_output import read_gradle, read_maven

        return (
            (read_maven, ("Tests run: ", "No tests to run", "Tests are skipped", "COMPILATION ERROR")),
            (read_gradle, ("> Task :", " completed, ")),
        )
