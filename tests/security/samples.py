"""Made-up secrets, drawn at run time from each provider's published shape. The benchmarks use them too."""

import base64
import json
import random
import re
import string
import textwrap
import uuid
import zlib

ALPHABETS = {
    "a": string.digits + string.ascii_uppercase + string.ascii_lowercase,
    "b": string.digits + string.ascii_letters + "+/",
    "u": string.digits + string.ascii_letters + "-_",
    "l": string.digits + string.ascii_lowercase,
    "z": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "d": "123456789",
    "w": string.ascii_letters,
}

# `<a36>` stands for 36 characters of alphabet `a`.
SHAPES = {
    "1password-service-account-token": "ops_eyJ<a400>",
    "adafruit-key": "aio_<a28>",
    "adobe-client-secret": "p8e-<a32>",
    "age-secret-key": "AGE-SECRET-KEY-1<bech32>",
    "airtable-token": "pat<a14>.<h64>",
    "alibaba-cloud-access-key": "LTAI<a20>",
    "anthropic-key": "sk-ant-api03-<u93>AA",
    "apify-token": "apify_api_<a36>",
    "atlassian-token": "ATATT3xFfGF0<u171>=<z8>",
    "aws-access-key": "AKIA<z16>",
    "aws-bedrock-key": "ABSKQmVkcm9ja0FQSUtleS<a109>=",
    "azure-storage-key": "AccountKey=<b86>==",
    "azure-shared-access-key": "SharedAccessKey=<b43>=",
    "azure-client-secret": "<a3>8Q~<a34>",
    "azure-service-key": "<a52>JQQJ99BAAC<a12>AAABACOG<a2>",
    "bitbucket-app-password": "ATBB<a32>",
    "brevo-key": "xkeysib-<h64>-<a16>",
    "buildkite-token": "bkua_<h40>",
    "cerebras-key": "csk-<l48>",
    "circleci-token": "CCIPAT_<a22>_<h40>",
    "clojars-token": "CLOJARS_<h60>",
    "cloudflare-origin-ca-key": "v1.0-<h24>-<h146>",
    "contentful-token": "CFPAT-<u42><a1>",
    "crates-io-token": "cio<a32>",
    "databricks-token": "dapi<h32>",
    "deno-token": "ddp_<a36>",
    "digitalocean-token": "dop_v1_<h64>",
    "discord-webhook": "https://discord.com/api/webhooks/<d19>/<u67><a1>",
    "discord-bot-token": "MT<a24>.G<a5>.<u37><a1>",
    "docker-token": "dckr_pat_<u26><a1>",
    "doppler-token": "dp.pt.<a43>",
    "dropbox-token": "sl.<u139><a1>",
    "duffel-token": "duffel_live_<u42><a1>",
    "dynatrace-token": "dt0c01.<z24>.<z64>",
    "easypost-key": "EZAK<a54>",
    "facebook-token": "EAAC<a60>ZA<a120>ZD",
    "figma-token": "figd_<u39><a1>",
    "firebase-server-key": "AAAA<a7>:APA91b<u133><a1>",
    "flutterwave-secret-key": "FLWSECK_TEST-<h32>-X",
    "fly-io-token": "fm2_<b200>",
    "frame-io-token": "fio-u-<u63><a1>",
    "github-token": "ghp_<a30><crc62>",
    "github-refresh-token": "ghr_<a76>",
    "github-fine-grained-token": "github_pat_11<a20>_<a59>",
    "gitlab-token": "glpat-<u19><a1>",
    "gitlab-runner-token": "GR1348941<u19><a1>",
    "google-api-key": "AIzaSy<u32><a1>",
    "google-client-secret": "GOCSPX-<u27><a1>",
    "google-access-token": "ya29.<u160><a1>",
    "google-refresh-token": "1//0<u98><a1>",
    "grafana-service-account-token": "glsa_<a32>_<crchex>",
    "grafana-cloud-token": "glc_eyJ<a120>=",
    "groq-key": "gsk_<a52>",
    "hashicorp-vault-token": "hvs.CAESI<u89><a1>",
    "hashicorp-terraform-token": "<a14>.atlasv1.<a67>",
    "heroku-token": "HRKU-AA<u57><a1>",
    "hubspot-token": "pat-na1-<uuid>",
    "hugging-face-token": "hf_<w34>",
    "jfrog-key": "AKCp<a69>",
    "jfrog-reference-token": "cmVmdGtu<a56>",
    "langsmith-key": "lsv2_pt_<h32>_<h10>",
    "linear-key": "lin_api_<a40>",
    "mailchimp-key": "<h32>-us14",
    "mailgun-key": "key-<h32>",
    "mapbox-secret-token": "sk.eyJ1Ijoi<a60>.<a22>",
    "microsoft-teams-webhook": "https://a.webhook.office.com/webhookb2/<uuid>@<uuid>/IncomingWebhook/<h32>/<uuid>",
    "neon-key": "napi_<l64>",
    "netlify-token": "nfp_<a36>",
    "new-relic-key": "NRAK-<z27>",
    "notion-token": "ntn_<d11><a35>",
    "notion-integration-secret": "secret_<a43>",
    "npm-token": "npm_<a30><crc62>",
    "nuget-key": "oy2<l43>",
    "nvidia-key": "nvapi-<u63><a1>",
    "openai-key": "sk-proj-<u74>T3BlbkFJ<u73>A",
    "openai-user-key": "sk-<a20>T3BlbkFJ<a20>",
    "openrouter-key": "sk-or-v1-<h64>",
    "openshift-token": "sha256~<u42><a1>",
    "paypal-braintree-token": "access_token$production$<l16>$<h32>",
    "perplexity-key": "pplx-<a48>",
    "pinecone-key": "pcsk_<a6>_<a63>",
    "planetscale-token": "pscale_tkn_<a43>",
    "posthog-personal-key": "phx_<a47>",
    "postman-key": "PMAK-<h24>-<h34>",
    "prefect-key": "pnu_<a36>",
    "pulumi-token": "pul-<h40>",
    "pypi-token": "pypi-AgEIcHlwaS5vcmc<u150><a1>",
    "readme-key": "rdme_<l70>",
    "render-key": "rnd_<a28>",
    "replicate-token": "r8_<a37>",
    "resend-key": "re_<a8>_<a24>",
    "rubygems-key": "rubygems_<h48>",
    "sendgrid-key": "SG.<u22>.<u42><a1>",
    "sentry-token": "sntryu_<h64>",
    "sentry-organization-token": "sntrys_eyJpYXQiO<a40>LCJyZWdpb25fdXJs<a60>=_<a43>",
    "shippo-token": "shippo_live_<h40>",
    "shopify-token": "shpat_<h32>",
    "slack-token": "xoxb-<d12>-<d13>-<a24>",
    "slack-app-token": "xapp-1-A<z10>-<d13>-<h64>",
    "slack-webhook": "https://hooks.slack.com/services/T<z10>/B<z10>/<a24>",
    "sonarqube-token": "squ_<h40>",
    "sourcegraph-token": "sgp_<h16>_<h40>",
    "square-token": "sq0atp-<u21><a1>",
    "stripe-key": "sk_live_51<a97>",
    "stripe-webhook-secret": "whsec_<a32>",
    "supabase-token": "sbp_<h40>",
    "supabase-secret-key": "sb_secret_<a22>_<a8>",
    "tailscale-key": "tskey-auth-<a12>CNTRL-<a33>",
    "tavily-key": "tvly-<a32>",
    "telegram-bot-token": "<d10>:AA<u32><a1>",
    "twilio-key": "SK<h32>",
    "typeform-token": "tfp_<a44>_<a14>",
    "vercel-token": "vcp_<a56>",
    "xai-key": "xai-<a80>",
    "yandex-cloud-key": "AQVN<u35><a1>",
}


def in_base(number, alphabet, width):
    text = ""
    for _ in range(width):
        number, digit = divmod(number, len(alphabet))
        text = alphabet[digit] + text
    return text


def _bech32(label, rng):
    letters = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
    data = [rng.randrange(32) for _ in range(52)]
    state = 1
    for value in [*(ord(c) >> 5 for c in label), 0, *(ord(c) & 31 for c in label), *data, *[0] * 6]:
        high = state >> 25
        state = (state & 0x1FFFFFF) << 5 ^ value
        for term in (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3):
            state, high = state ^ term if high & 1 else state, high >> 1
    return ("".join(letters[value] for value in data) + in_base(state ^ 1, letters, 6)).upper()


_COMPUTED = {
    "uuid": lambda text, rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "crc62": lambda text, rng: in_base(zlib.crc32(text[-30:].encode()), ALPHABETS["a"], 6),
    "crc36": lambda text, rng: in_base(zlib.crc32(text.encode()), ALPHABETS["l"], 7),
    "crchex": lambda text, rng: zlib.crc32(text[:-1].encode()).to_bytes(4, "little").hex(),
    "bech32": lambda text, rng: _bech32(text[:-1].lower(), rng),
}


def draw(template, seed=0):
    rng = random.Random(f"{template}{seed}")
    text = ""
    for index, part in enumerate(re.split(rf"<([abulzhdw]\d+|{'|'.join(_COMPUTED)})>", template)):
        if index % 2 == 0:
            text += part
        elif part in _COMPUTED:
            text += _COMPUTED[part](text, rng)
        else:
            text += "".join(rng.choices(ALPHABETS[part[0]], k=int(part[1:])))
    return text


def token(seed=0):
    """A GitHub token with a right checksum."""
    return draw(SHAPES["github-token"], seed)


def password(seed=0):
    """As a person would choose it."""
    rng = random.Random(seed)
    first, second = rng.sample(
        ["maple", "otter", "violet", "harbor", "comet", "pickle", "summer", "zebra"], 2
    )
    forms = ["{F}{n}!", "{F}{S}{n}", "{f}_{s}{n}", "{F}#{n}{s}", "{f}{n}", "{F}-{S}-{n}!"]
    return rng.choice(forms).format(
        f=first, F=first.title(), s=second, S=second.title(), n=rng.randrange(10, 2030)
    )


def private_key(seed=0, kind="RSA "):
    body = "\n".join(textwrap.wrap(draw("MIIEow<b1586>", seed), 64))
    label = f"{kind}PRIVATE" + " KEY"
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----\n"


def jwt(seed=0, **claims):
    parts = ({"alg": "HS256", "typ": "JWT"}, claims or {"sub": draw("<h12>", seed), "role": "service"})
    encoded = [base64.urlsafe_b64encode(json.dumps(p, separators=(",", ":")).encode()) for p in parts]
    return ".".join([*(part.decode().rstrip("=") for part in encoded), draw("<u42>A", seed)])


# How a secret is written in each language. `@@` stands for it.
PASSWORD_PLACES = [
    ("settings.py", 'DB_PASSWORD = "@@"'),
    ("settings.py", 'password: str = "@@"'),
    ("settings.py", 'password: SecretStr = SecretStr("@@")'),
    ("main.rs", 'let password = String::from("@@");'),
    ("vars.tf", 'variable "db_password" {\n  type    = string\n  default = "@@"\n}'),
    ("db.py", 'connect(host="db", user="app", passwd="@@")'),
    ("db.py", 'os.environ.get("DB_PASSWORD", "@@")'),
    ("db.py", "config['password'] = '@@'"),
    ("db.py", 'if password == "@@":'),
    ("db.js", "const dbPassword = '@@';"),
    ("db.ts", "const pass = process.env.DB_PASSWORD || '@@';"),
    ("db.ts", "const adminPassword =\n  '@@';"),
    ("db.go", 'password := "@@"'),
    ("db.go", 'var smtpPassword string = "@@"'),
    ("db.go", "Password: `@@`,"),
    ("db.rs", 'const DB_PASSWORD: &\'static str = "@@";'),
    ("Db.java", 'source.setPassword("@@");'),
    ("Db.java", 'properties.put("password", "@@");'),
    ("Db.kt", 'val password: String = "@@"'),
    ("Db.cs", 'var link = "Server=db;User Id=sa;Password=@@;";'),
    ("db.c", '#define WIFI_PASSWORD "@@"'),
    ("db.c", 'char password[] = "@@";'),
    ("db.rb", ":password => '@@',"),
    ("wp-config.php", "define('DB_PASSWORD', '@@');"),
    ("db.php", "$password = '@@';"),
    ("db.R", 'password <- "@@"'),
    ("deploy.sh", "export PGPASSWORD='@@'"),
    ("deploy.sh", "mysql --user=app --password=@@ shop"),
    ("deploy.sh", "curl -s -u deploy:@@ https://ci.acme.io/job"),
    ("deploy.sh", "mysql -uroot -p@@ shop"),
    ("deploy.sh", "sshpass -p '@@' ssh web1"),
    ("vars.yml", "db_password: >-\n  @@"),
    ("deploy.ps1", '$Password = "@@"'),
    ("Dockerfile", "ENV DB_PASSWORD @@"),
    ("compose.yml", "    POSTGRES_PASSWORD: @@"),
    ("compose.yml", "    - MYSQL_ROOT_PASSWORD=@@"),
    ("pod.yaml", '- name: DB_PASSWORD\n  value: "@@"'),
    ("config.json", '{"user": "app", "password": "@@"}'),
    ("config.toml", 'password = "@@"'),
    ("app.ini", "smtp_pass = @@"),
    ("application.properties", "spring.datasource.password=@@"),
    ("settings.xml", "<password>@@</password>"),
    ("web.config", '<add key="SmtpPassword" value="@@" />'),
    ("build.gradle", 'storePassword "@@"'),
    ("main.tf", 'master_password = "@@"'),
    ("users.sql", "CREATE USER app IDENTIFIED BY '@@';"),
    ("users.sql", "CREATE ROLE app WITH LOGIN PASSWORD '@@';"),
    ("redis.conf", "requirepass @@"),
    ("load.ipynb", '"source": ["password = \\"@@\\"\\n"]'),
]
KEY_PLACES = [
    ("settings.py", 'SECRET_KEY = "@@"'),
    ("settings.py", 'SECRET_KEY = env("SECRET_KEY", default="@@")'),
    ("settings.py", 'api_key: str = Field(default="@@")'),
    ("main.rs", 'let key = env::var("API_KEY").unwrap_or("@@".to_string());'),
    ("auth.ts", 'const secret = new TextEncoder().encode("@@");'),
    ("client.py", 'client = Client(api_key="@@")'),
    ("client.py", 'headers = {"X-Api-Key": "@@"}'),
    ("client.py", 'headers = {"Authorization": "Bearer @@"}'),
    ("client.py", 'headers = {"Authorization": "Token @@"}'),
    ("client.js", 'const clientSecret = "@@";'),
    ("client.js", 'fetch("https://api.acme.io/v1/items?apikey=@@&page=1")'),
    ("client.go", 'var signingKey = []byte("@@")'),
    ("Client.java", 'static final String ACCESS_TOKEN = "@@";'),
    ("aws.ini", "aws_secret_access_key = @@"),
    ("ci.yml", "  DATADOG_API_KEY: @@"),
    ("run.sh", "WEATHER_KEY=@@ ./run"),
    (".npmrc", "//npm.acme.io/:_authToken=@@"),
    ("Info.plist", "<key>ApiKey</key>\n<string>@@</string>"),
    ("strings.xml", '<string name="api_key">@@</string>'),
    (".env.example", "SESSION_SECRET=@@"),
]
URL_PLACES = [
    ("settings.py", 'DATABASE = "postgres://app:@@@db.acme.io:5432/shop"'),
    ("db.go", 'var dsn = "app:@@@tcp(db.acme.io:3306)/shop"'),
    ("queue.yml", "url: amqps://worker:@@@mq.acme.io/"),
    ("cache.js", 'connect("redis://:@@@cache.acme.io:6379")'),
    ("db.js", 'connect("mongodb+srv://app:@@@cluster0.acme.mongodb.net/shop")'),
    ("requirements.txt", "--index-url https://ci:@@@pypi.acme.io/simple"),
]

# Each is drawn like a shape, and is no secret.
LOOK_ALIKES = [
    ("ci.yml", "- uses: actions/checkout@<h40> # v4"),
    ("ci.yml", "key: deps-<h40>"),
    ("run.yml", "password: projects/12345/secrets/db-pw/versions/3"),
    ("ci.yml", "token: ${{ secrets.GITHUB_TOKEN }}"),
    ("ids.py", 'TENANT = "<uuid>"'),
    ("ids.py", 'idempotency_key = "<uuid>"'),
    ("ids.py", 'cache_key = "<h32>"'),
    ("ids.py", 'key_id = "<h40>"'),
    ("package-lock.json", '"integrity": "sha512-<b86>==",'),
    ("package-lock.json", '"node_modules/js-tokens": {"version": "4.0.0"}, "jsonwebtoken": "^9.0.2-beta1",'),
    ("Cargo.lock", 'checksum = "<h64>"'),
    ("go.sum", "golang.org/x/oauth2 v0.21.0 h1:<b43>="),
    ("uv.lock", '{ url = "https://files.acme.io/keyring.whl", hash = "sha256:<h64>" }'),
    ("Podfile.lock", "  GTMAppAuth: <h40>"),
    ("Dockerfile", "FROM python@sha256:<h64>"),
    ("check.py", "def test_add_duplicate_metric_friendly_error(self):"),
    ("page.html", '<img src="data:image/png;base64,<b2000>">'),
    ("page.html", '<input type="password" autocomplete="current-password" name="password2">'),
    ("page.js", 'const type = hidden ? "password" : "text-2x";'),
    ("page.js", 'const fields = ["password", "address1", "token", "sha256sum"];'),
    ("page.js", 'const passwordInput = "#login-password-2";'),
    ("page.js", 'const RESET_PASSWORD = "auth/RESET_PASSWORD";'),
    ("page.js", 'const routes = { password: "/account/v2/password" };'),
    ("page.js", "const password = process.env.DB_PASSWORD2;"),
    ("page.js", "const apiKey = `${prefix}_${suffix}_v2`;"),
    ("page.js", 'const publishableKey = "pk_live_<a24>";'),
    ("page.js", 'const recaptchaSiteKey = "6L<u38>";'),
    ("page.js", 'const tokenAddress = "0x<h40>";'),
    ("auth.py", 'password = os.environ["DB_PASSWORD"]'),
    ("auth.py", "password = form.cleaned_data.password1"),
    ("auth.py", "secret_key = base64_encoded_v2_signing_material"),
    ("auth.py", 'api_key = "your-api-key-here"'),
    ("auth.py", 'api_key = "<YOUR_API_KEY>"'),
    ("auth.py", 'password = "changeme123"'),
    ("auth.py", 'password = "********"'),
    ("auth.py", 'TOKEN_URL = "https://login.acme.io/oauth2/v2.0/token"'),
    ("auth.py", 'API_KEY_HEADER = "X-Acme-Api-Key-V2"'),
    ("auth.py", 'password_hash = "<h64>"'),
    ("auth.py", 'PASSWORD_RE = r"^(?=.*[A-Z])(?=.*\\d).{8,}$"'),
    ("auth.py", 'secret = get_secret("prod/db2/password")'),
    ("auth.py", 'url = f"postgres://{user}:{password}@{host}/shop"'),
    ("auth.py", 'KEY = "AKIA' + 'IOSFODNN7EXAMPLE"'),
    ("auth.py", 'TOKEN = "ghp_' + "x" * 36 + '"'),
    ("auth.py", 'if pem.startswith("-----BEGIN RSA PRIVATE' + ' KEY-----"):'),
    ("theme.js", 'const styles = { pass: "#22c55e", password: "text-red-500" };'),
    ("errors.py", 'BAD_PASSWORD = "ERR_PASSWORD_001"'),
    ("package.json", '{"@acme/password": "1.0.0-beta.12", "secret": "workspace:^1.2.3"}'),
    ("routes.rb", 'post "/hooks/:secret" => "web_requests#handle_request"'),
    ("codec.js", 'const KEY_STR = "' + string.ascii_letters + string.digits + '+/";'),
    ("Auth.php", "'password' => 'required|min:8|confirmed',"),
    ("users.yml", 'password: "$2b$12$<a53>"'),
    ("users.json", '"password": "pbkdf2_sha256$600000$<a22>$<b43>="'),
    ("sealed.yaml", "password: AgB<b400>"),
    ("sops.yaml", "password: ENC[AES256_GCM,data:<b24>,iv:<b43>=,type:str]"),
    ("values.yaml", "existingSecret: postgres-16-credentials"),
    ("values.yaml", 'password: "{{ .Values.db2.password }}"'),
    ("compose.yml", "POSTGRES_PASSWORD: postgres"),
    ("compose.yml", "DATABASE_URL: postgres://postgres:postgres@localhost:5432/app"),
    ("compose.yml", "REDIS_URL: redis://:${REDIS_PASSWORD}@cache:6379"),
    ("keybindings.json", '{"key": "ctrl+shift+f12"}'),
    ("authorized_keys", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI<b43> deploy"),
    ("wallet.toml", 'public_key = "<a44>"'),
    ("cert.pem", "-----BEGIN CERTIFICATE-----\n<b64>\n<b64>\n<b64>\n-----END CERTIFICATE-----"),
    ("locales/de.json", '{"password": "Passwort", "secret": "Zugriffsgeheimnis", "token": "2FA-Schlüssel"}'),
    ("fr.yml", "password: Mot de passe\napi_key: Clé d’API"),
    ("nb.json", '{"Application Token": "Applikasjonstoken", "password": "Passord"}'),
    ("ja.json", '{"password": "パスワードを入力してください"}'),
    ("README.md", "Set `DATABASE_URL` to `mysql://user:password@host/db`, and pass `timeout=30`."),
    ("README.md", 'curl -H "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE"'),
    (".env.example", "API_KEY=\nDB_PASSWORD=secret\nSTRIPE_KEY=sk_live_" + "x" * 24),
]
