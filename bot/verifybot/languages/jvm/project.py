"""Maven and Gradle builds. Each knows its own modules, so only the outermost folder is run."""

from collections.abc import Collection

from verifybot.languages.toolchains.ecosystem import Detected, Ecosystem, Install, lock_ids
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.tool import Tool
from verifybot.languages.toolchains.tools import TOOLS

_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_REPORTS = {"maven": "**/target/surefire-reports/TEST-*.xml", "gradle": "**/build/test-results/**/TEST-*.xml"}
_JACOCO = {"maven": "**/target/site/jacoco/jacoco.xml", "gradle": "**/build/reports/jacoco/**/*.xml"}


class Jvm(Ecosystem):
    name = "jvm"
    runtime = "java"
    machine_wide = r"(mvnw?|gradlew?) "
    manifests = ("pom.xml", *_GRADLE_FILES)

    def checks(self, folder: Folder) -> list[Detected]:
        manifest = folder.find(*self.manifests)
        if manifest is None or self.workspace(folder) or not self.test_files(folder):
            return []
        name = "maven" if manifest == "pom.xml" else "gradle"
        command = f"{_launcher(folder)} {TOOLS[name].command.partition(' ')[2]}"
        found = [Detected(name, "test", command, folder.join(manifest), (_REPORTS[name],))]
        if any("jacoco" in folder.text(file) for file in self.manifests):
            command += " jacoco:report" if name == "maven" else " jacocoTestReport"
            found = [
                found[0]._replace(command=command),
                Detected("jacoco", "coverage", command, folder.join(manifest), (_JACOCO[name],)),
            ]
        return found

    def install(self, folder: Folder, tools: Collection[Tool]) -> Install | None:
        if not folder.find(*self.manifests):
            return None
        goals = "-B -DskipTests test dependency:go-offline" if folder.has("pom.xml") else "testClasses"
        return Install(folder.path, (f"{_launcher(folder)} {goals}",), lock_ids(folder, *self.manifests))

    def workspace(self, folder: Folder) -> Folder | None:
        return next((root for root in list(folder.upwards())[:0:-1] if root.find(*self.manifests)), None)


def _launcher(folder: Folder) -> str:
    program, wrapper = ("mvn", "mvnw") if folder.has("pom.xml") else ("gradle", "gradlew")
    return f"./{wrapper}" if folder.has(wrapper) else program
