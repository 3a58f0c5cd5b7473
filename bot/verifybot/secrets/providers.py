"""The token shapes that providers publish. A new one is a row here."""

from collections.abc import Callable
from typing import NamedTuple

from verifybot.secrets import checksums


class Shape(NamedTuple):
    provider: str
    kind: str
    anchors: str
    """Fixed text that every such token holds, usually its prefix. Spaces separate alternatives."""
    after: str
    """A pattern for what follows the anchor. Every repeat is bounded, which keeps the scan linear."""
    before: str = ""
    """A pattern for what precedes it, within 100 bytes."""
    checksum: Callable[[bytes], bool] | None = None


A = "[A-Za-z0-9]"
B = "[A-Za-z0-9+/]"
H = "[0-9a-f]"
L = "[a-z0-9]"
U = "[A-Za-z0-9_-]"
UUID = f"{H}{{8}}-{H}{{4}}-{H}{{4}}-{H}{{4}}-{H}{{12}}"

_GITLAB = "glpat- gldt- glrt- glptt- glft- gloas- glsoat- glimt- glagent- glffct- glcbt-"
_GITLAB_BODY = rf"{U}{{20,300}}(?:\.(?:{L}{{2}}\.)?{L}{{9}})?"
_DISCORD_HOOK = rf"webhooks/\d{{17,20}}/(?P<value>{U}{{60,72}})"
_SLACK = "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe-"

SHAPES = (
    Shape("1Password", "service account token", "ops_eyJ", "[A-Za-z0-9+/_-]{200,2000}={0,2}"),
    Shape("Adafruit", "key", "aio_", f"{A}{{28}}"),
    Shape("Adobe", "client secret", "p8e-", f"{U}{{32}}"),
    Shape("age", "secret key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}", checksum=checksums.bech32),
    Shape("Airtable", "token", "pat", rf"{A}{{14}}\.{H}{{64}}"),
    Shape("Alibaba Cloud", "access key", "LTAI", f"{A}{{12,20}}"),
    Shape("Anthropic", "key", "sk-ant-", rf"[a-z]{{3,5}}\d\d-{U}{{80,200}}"),
    Shape("Apify", "token", "apify_api_", f"{A}{{36}}"),
    Shape("Atlassian", "token", "ATATT3 ATCTT3", "[A-Za-z0-9_=-]{150,250}"),
    Shape("AWS", "access key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}"),
    Shape("AWS", "Bedrock key", "ABSK", f"{B}{{109,269}}={{0,2}}"),
    Shape("Azure", "storage key", "AccountKey=", f"(?P<value>{B}{{86}}==)"),
    Shape("Azure", "shared access key", "SharedAccessKey=", f"(?P<value>{B}{{43}}=)"),
    Shape("Azure", "client secret", "7Q~ 8Q~", "[A-Za-z0-9_~.-]{31,34}", before="[A-Za-z0-9_~.-]{3}"),
    Shape("Azure", "service key", "JQQJ99", f"{A}{{26}}", before=f"{A}{{52}}"),
    Shape("Bitbucket", "app password", "ATBB", f"{A}{{32}}"),
    Shape("Brevo", "key", "xkeysib- xsmtpsib-", f"{H}{{64}}-{A}{{16}}"),
    Shape("Buildkite", "token", "bkua_", f"{H}{{40}}"),
    Shape("Cerebras", "key", "csk-", f"{L}{{48}}"),
    Shape("CircleCI", "token", "CCIPAT_ CCIPRJ_", f"{A}{{21,22}}_{H}{{40}}"),
    Shape("Clojars", "token", "CLOJARS_", f"{L}{{60}}"),
    Shape("Cloudflare", "origin CA key", "v1.0-", f"{H}{{24}}-{H}{{146}}"),
    Shape("Contentful", "token", "CFPAT-", f"{U}{{43}}"),
    Shape("crates.io", "token", "cio", f"{A}{{32}}"),
    Shape("Databricks", "token", "dapi", rf"{H}{{32}}(?:-\d)?"),
    Shape("Deno", "token", "ddp_ ddo_", f"{A}{{36}}"),
    Shape("DigitalOcean", "token", "dop_v1_ doo_v1_ dor_v1_", f"{H}{{64}}"),
    Shape("Discord", "webhook", "discord.com/api/ discordapp.com/api/", _DISCORD_HOOK),
    Shape("Discord", "bot token", ".G", rf"{U}{{5}}\.{U}{{27,38}}", before=f"[MNO]{A}{{23,25}}"),
    Shape("Docker", "token", "dckr_pat_ dckr_oat_", f"{U}{{27,32}}"),
    Shape("Doppler", "token", "dp.pt. dp.st. dp.sa. dp.ct.", rf"(?:[a-z0-9_-]{{2,35}}\.)?{A}{{40,44}}"),
    Shape("Dropbox", "token", "sl.", rf"(?:u\.)?{U}{{130,2000}}"),
    Shape("Duffel", "token", "duffel_live_ duffel_test_", f"{U}{{43}}"),
    Shape("Dynatrace", "token", "dt0c01. dt0s01. dt0s16.", r"[A-Z0-9]{8,24}\.[A-Z0-9]{64}"),
    Shape("EasyPost", "key", "EZAK EZTK", f"{A}{{54}}"),
    Shape("Facebook", "token", "EAA", f"(?={A}{{0,400}}Z[A-D])(?!{A}{{0,400}}AAAA){A}{{90,400}}(?![+/=])"),
    Shape("Figma", "token", "figd_", f"{U}{{40}}"),
    Shape("Firebase", "server key", ":APA91b", f"{U}{{134}}", before=f"AAAA{U}{{7}}"),
    Shape("Flutterwave", "secret key", "FLWSECK- FLWSECK_TEST-", f"{H}{{32}}-X"),
    Shape("Fly.io", "token", "fm2_ fm1r_ fm1a_", f"{B}{{100,2000}}={{0,2}}"),
    Shape("Frame.io", "token", "fio-u-", f"{U}{{64}}"),
    Shape("GitHub", "token", "ghp_ gho_ ghu_ ghs_ ghr_", f"{A}{{36}}", checksum=checksums.github),
    Shape("GitHub", "refresh token", "ghr_", f"{A}{{76}}"),
    Shape("GitHub", "fine-grained token", "github_pat_", f"{A}{{22}}_{A}{{59}}"),
    Shape("GitLab", "token", _GITLAB, _GITLAB_BODY, checksum=checksums.gitlab),
    Shape("GitLab", "runner token", "GR1348941", f"{U}{{20}}"),
    Shape("Google", "API key", "AIza", f"{U}{{35}}"),
    Shape("Google", "client secret", "GOCSPX-", f"{U}{{28}}"),
    Shape("Google", "access token", "ya29.", rf"(?:c\.)?{U}{{50,2000}}"),
    Shape("Google", "refresh token", "1//0", f"{U}{{80,120}}(?![+/=])"),
    Shape("Grafana", "service account token", "glsa_", f"{A}{{32}}_{H}{{8}}", checksum=checksums.grafana),
    Shape("Grafana", "cloud token", "glc_eyJ", f"{B}{{60,400}}={{0,2}}"),
    Shape("Groq", "key", "gsk_", f"{A}{{52}}"),
    Shape("HashiCorp", "Vault token", "hvs. hvb. hvr.", f"{U}{{24,500}}"),
    Shape("HashiCorp", "Terraform token", ".atlasv1.", f"{U}{{60,70}}", before=f"{A}{{14}}"),
    Shape("Heroku", "token", "HRKU-", f"(?:{U}{{60}}|{UUID})"),
    Shape("HubSpot", "token", "pat-na1- pat-na2- pat-eu1-", UUID),
    Shape("Hugging Face", "token", "hf_ api_org_", f"{A}{{34}}"),
    Shape("JFrog", "key", "AKCp", f"{A}{{69}}"),
    Shape("JFrog", "reference token", "cmVmdGtu", f"{A}{{56}}"),
    Shape("LangSmith", "key", "lsv2_pt_ lsv2_sk_", f"{H}{{32}}_{H}{{10}}"),
    Shape("Linear", "key", "lin_api_", f"{A}{{40}}"),
    Shape("Mailchimp", "key", "-us", r"\d\d?", before=f"{H}{{32}}"),
    Shape("Mailgun", "key", "key-", f"{H}{{32}}"),
    Shape("Mapbox", "secret token", "sk.eyJ", rf"{U}{{40,300}}\.{U}{{22}}"),
    Shape("Microsoft Teams", "webhook", "IncomingWebhook/", f"(?P<value>{H}{{32}})/{UUID}"),
    Shape("Neon", "key", "napi_", f"{L}{{64}}"),
    Shape("Netlify", "token", "nfp_", f"{A}{{36}}"),
    Shape("New Relic", "key", "NRAK-", "[A-Z0-9]{27}"),
    Shape("Notion", "token", "ntn_", rf"\d{{11}}{A}{{35}}"),
    Shape("Notion", "integration secret", "secret_", f"{A}{{43}}"),
    Shape("npm", "token", "npm_", f"{A}{{36}}", checksum=checksums.github),
    Shape("NuGet", "key", "oy2", f"{L}{{43}}"),
    Shape("NVIDIA", "key", "nvapi-", f"{U}{{64}}"),
    Shape("OpenAI", "key", "sk-proj- sk-svcacct- sk-admin-", f"{U}{{40,250}}"),
    Shape("OpenAI", "user key", "sk-", f"{A}{{48}}"),
    Shape("OpenRouter", "key", "sk-or-v1-", f"{H}{{64}}"),
    Shape("OpenShift", "token", "sha256~", f"{U}{{43}}"),
    Shape("PayPal", "Braintree token", "access_token$production$", rf"{L}{{16}}\${H}{{32}}"),
    Shape("Perplexity", "key", "pplx-", f"{A}{{48}}"),
    Shape("Pinecone", "key", "pcsk_", f"{A}{{5,6}}_{A}{{63}}"),
    Shape("PlanetScale", "token", "pscale_tkn_ pscale_pw_ pscale_oauth_", f"{U}{{32,64}}"),
    Shape("PostHog", "personal key", "phx_", f"{A}{{43,50}}"),
    Shape("Postman", "key", "PMAK-", f"{H}{{24}}-{H}{{34}}"),
    Shape("Prefect", "key", "pnu_ pnb_", f"{A}{{36}}"),
    Shape("Pulumi", "token", "pul-", f"{H}{{40}}"),
    Shape("PyPI", "token", "pypi-AgEIcHlwaS5vcmc pypi-AgENdGVzdC5weXBpLm9yZw", f"{U}{{50,1000}}"),
    Shape("ReadMe", "key", "rdme_", f"{L}{{70}}"),
    Shape("Render", "key", "rnd_", f"{A}{{28}}"),
    Shape("Replicate", "token", "r8_", f"{A}{{37}}"),
    Shape("Resend", "key", "re_", f"{A}{{8}}_{A}{{24}}"),
    Shape("RubyGems", "key", "rubygems_", f"{H}{{48}}"),
    Shape("SendGrid", "key", "SG.", rf"{U}{{22}}\.{U}{{43}}"),
    Shape("Sentry", "token", "sntryu_", f"{H}{{64}}"),
    Shape("Sentry", "organization token", "sntrys_eyJ", f"{B}{{40,400}}={{0,2}}_{B}{{43}}"),
    Shape("Shippo", "token", "shippo_live_ shippo_test_", f"{H}{{40}}"),
    Shape("Shopify", "token", "shpat_ shpca_ shppa_ shpss_", "[0-9a-fA-F]{32}"),
    Shape("Slack", "token", _SLACK, rf"(?:\d{{1,14}}-){{1,3}}{A}{{20,200}}"),
    Shape("Slack", "app token", "xapp-", rf"\d-[A-Z0-9]{{9,12}}-\d{{10,14}}-{A}{{64}}"),
    Shape("Slack", "webhook", "hooks.slack.com/services/", rf"T\w{{8,12}}/B\w{{8,12}}/(?P<value>{A}{{24}})"),
    Shape("SonarQube", "token", "squ_ sqp_ sqa_", f"{H}{{40}}"),
    Shape("Sourcegraph", "token", "sgp_", f"(?:{H}{{16}}_|local_)?{H}{{40}}"),
    Shape("Square", "token", "sq0atp- sq0csp-", f"{U}{{22,43}}"),
    Shape("Stripe", "key", "sk_live_ rk_live_ sk_test_ rk_test_", f"{A}{{24,247}}"),
    Shape("Stripe", "webhook secret", "whsec_", f"{B}{{32,64}}"),
    Shape("Supabase", "token", "sbp_", f"{H}{{40}}"),
    Shape("Supabase", "secret key", "sb_secret_", f"{U}{{31}}"),
    Shape("Tailscale", "key", "tskey-", f"[a-z]{{3,7}}-{A}{{10,20}}-{A}{{24,64}}"),
    Shape("Tavily", "key", "tvly-", f"(?:dev-|prod-)?{A}{{32}}"),
    Shape("Telegram", "bot token", ":AA", f"{U}{{33}}", before=r"(?:bot)?\d{8,10}"),
    Shape("Twilio", "key", "SK", f"{H}{{32}}"),
    Shape("Typeform", "token", "tfp_", f"{A}{{40,44}}_{A}{{12,14}}"),
    Shape("Vercel", "token", "vcp_ vck_ vci_ vca_ vcr_", f"{A}{{56}}"),
    Shape("xAI", "key", "xai-", f"{A}{{80}}"),
    Shape("Yandex Cloud", "key", "AQVN", f"{U}{{36}}(?![+/=])"),
)  # fmt: skip
