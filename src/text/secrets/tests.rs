use super::shapes::SHAPES;
use crate::text::redact::{CleanJson, MARK, redact};
use fastrand::Rng;
use serde_json::json;

/// Tokens as their vendors format them, independent of `SHAPES`. `{36a}` stands for
/// 36 made-up characters; see `alphabet`. So the source holds nothing for a scanner to find.
const FORMATS: &[(&str, &str)] = &[
    ("OpenAI", "sk-{48a}"),
    ("OpenAI project", "sk-proj-{156u}"),
    ("Anthropic", "sk-ant-api03-{93u}AA"),
    ("OpenRouter", "sk-or-v1-{64x}"),
    ("Stripe live", "sk_live_{24a}"),
    ("Stripe test", "sk_test_{99a}"),
    ("Stripe restricted", "rk_live_{99a}"),
    ("Stripe webhook", "whsec_{32a}"),
    ("GitHub classic", "ghp_{36a}"),
    ("GitHub OAuth", "gho_{36a}"),
    ("GitHub app user", "ghu_{36a}"),
    ("GitHub app installation", "ghs_{36a}"),
    ("GitHub refresh", "ghr_{76a}"),
    ("GitHub fine-grained", "github_pat_{22a}_{59a}"),
    ("GitLab", "glpat-{20u}"),
    ("Groq", "gsk_{52a}"),
    ("Slack bot", "xoxb-{12d}-{13d}-{24a}"),
    ("Slack user", "xoxp-{12d}-{12d}-{13d}-{32x}"),
    ("Slack workspace", "xoxa-2-{12d}-{12d}-{12d}-{32x}"),
    ("Slack session", "xoxs-{12d}-{12d}-{12d}-{64x}"),
    ("Slack app", "xapp-1-A{10B}-{13d}-{64x}"),
    ("xAI", "xai-{80a}"),
    ("AWS", "AKIA{16B}"),
    ("AWS temporary", "ASIA{16B}"),
    ("Google", "AIza{35u}"),
    ("Google OAuth", "ya29.{160u}"),
    ("npm", "npm_{36a}"),
    ("PyPI", "pypi-AgEI{150u}"),
    ("Hugging Face", "hf_{34a}"),
    ("DigitalOcean", "dop_v1_{64x}"),
    ("SendGrid", "SG.{22u}.{43u}"),
    ("Stripe production", "sk_prod_{24a}"),
    ("Stripe restricted test", "rk_test_{99a}"),
    ("GitLab routable", "glpat-{27u}.01.{9x}"),
    ("GitLab trigger", "glptt-{40x}"),
    ("GitLab runner", "glrt-{20u}"),
    ("GitLab deploy", "gldt-{20u}"),
    ("GitLab job", "glcbt-{2d}_{20u}"),
    ("GitLab OAuth application", "gloas-{64x}"),
    ("GitLab agent", "glagent-{50u}"),
    ("GitLab runner registration", "GR1348941{20u}"),
    ("Perplexity", "pplx-{48a}"),
    ("Slack legacy refresh", "xoxr-{12d}-{32x}"),
    ("Slack refresh", "xoxe-1-{146a}"),
    ("Amazon Bedrock", "ABSK{128a}="),
    ("Google client secret", "GOCSPX-{28u}"),
    ("Alibaba Cloud", "LTAI{20a}"),
    ("DigitalOcean OAuth", "doo_v1_{64x}"),
    ("DigitalOcean refresh", "dor_v1_{64x}"),
    ("Fly.io", "fo1_{43u}"),
    ("Fly.io macaroon", "fm2_{200a}=="),
    ("Heroku", "HRKU-AA{58u}"),
    ("RubyGems", "rubygems_{48x}"),
    ("Clojars", "CLOJARS_{60x}"),
    ("Docker Hub", "dckr_pat_{27u}"),
    ("Artifactory", "AKCp{69a}"),
    ("Vault service", "hvs.{95u}"),
    ("Vault batch", "hvb.{140u}"),
    ("Terraform, after its id", "atlasv1.{67a}"),
    ("Pulumi", "pul-{40x}"),
    ("Doppler", "dp.pt.{43a}"),
    ("1Password", "ops_eyJ{250a}"),
    ("age", "AGE-SECRET-KEY-1{58B}"),
    ("Databricks", "dapi{32x}"),
    ("PlanetScale", "pscale_tkn_{43u}"),
    ("Supabase", "sbp_{40x}"),
    ("Grafana Cloud", "glc_{120a}=="),
    ("Grafana service account", "glsa_{32a}_{8x}"),
    ("Dynatrace", "dt0c01.{24B}.{64B}"),
    ("New Relic", "NRAK-{27B}"),
    ("Sentry organisation", "sntrys_eyJ{120a}_{43a}"),
    ("Sentry user", "sntryu_{64x}"),
    ("Brevo", "xkeysib-{64x}-{16a}"),
    ("Twilio", "SK{32x}"),
    ("Shopify", "shpat_{32x}"),
    ("Shopify custom app", "shpca_{32x}"),
    ("Shopify private app", "shppa_{32x}"),
    ("Shopify shared secret", "shpss_{32x}"),
    ("Square", "sq0atp-{22u}"),
    ("Flutterwave", "FLWSECK_TEST-{32x}-X"),
    ("Shippo", "shippo_live_{40x}"),
    ("Duffel", "duffel_test_{43u}"),
    ("EasyPost", "EZAK{54a}"),
    ("EasyPost test", "EZTK{54a}"),
    ("Atlassian", "ATATT3{177u}={8B}"),
    ("Linear", "lin_api_{40a}"),
    ("Notion", "ntn_{11d}{35a}"),
    ("Postman", "PMAK-{24x}-{34x}"),
    ("Prefect", "pnu_{36a}"),
    ("ReadMe", "rdme_{70x}"),
    ("Frame.io", "fio-u-{64u}"),
    ("Adobe", "p8e-{32a}"),
    ("Telegram", "7012345678:AA{33u}"),
    ("OpenShift", "sha256~{43u}"),
    ("SonarQube user", "squ_{40x}"),
    ("SonarQube project", "sqp_{40x}"),
    ("Mailgun", "key-{32x}"),
    ("Square, Facebook", "EAAA{60u}"),
    ("Dropbox", "sl.{135u}"),
    ("Artifactory reference", "cmVmd{59a}"),
    ("Amazon Bedrock, short-lived", "bedrock-api-key-{120a}"),
    ("GitLab feed", "glft-{20u}"),
    ("GitLab SCIM", "glsoat-{20u}"),
    ("Slack client", "xoxc-{12d}-{13d}-{64x}"),
    ("Supabase secret", "sb_secret_{31u}"),
    ("Tailscale", "tskey-auth-{12a}-{32a}"),
    ("Replicate", "r8_{37a}"),
    ("NVIDIA", "nvapi-{64u}"),
    ("Tavily", "tvly-{32a}"),
    ("Stripe restricted production", "rk_prod_{99a}"),
    ("GitLab feature flags", "glffct-{20u}"),
    ("GitLab incoming mail", "glimt-{25u}"),
    ("Hugging Face organisation", "api_org_{34a}"),
    ("Doppler service", "dp.st.prd.{43a}"),
    ("Square secret", "sq0csp-{43u}"),
    ("Sourcegraph", "sgp_{16x}_{40x}"),
    ("Typeform", "tfp_{59a}"),
    ("Docker organisation", "dckr_oat_{32a}"),
    ("Figma", "figd_{40u}"),
    ("LangSmith", "lsv2_pt_{32x}_{10x}"),
    ("Bitbucket", "ATBB{32a}"),
    ("Netlify", "nfp_{36a}"),
    ("Google refresh", "1//0{100u}"),
    ("JSON Web Token", "eyJ{33u}.eyJ{71u}.{43u}"),
    ("OAuth bearer", "Bearer {20u}.{20a}+/=="),
];

fn alphabet(code: char) -> Vec<char> {
    let alphanumeric = ('A'..='Z').chain('a'..='z').chain('0'..='9');
    match code {
        'd' => ('0'..='9').collect(),
        'x' => ('0'..='9').chain('a'..='f').collect(),
        'a' => alphanumeric.collect(),
        // Base 64 for URLs, and base 32.
        'u' => alphanumeric.chain(['-', '_']).collect(),
        'B' => ('A'..='Z').chain('2'..='7').collect(),
        _ => panic!("no alphabet {code}"),
    }
}

fn made_up(format: &str, random: &mut Rng) -> String {
    let mut token = String::new();
    let mut rest = format;
    while let Some((literal, after)) = rest.split_once('{') {
        let (field, after) = after.split_once('}').unwrap();
        let (length, code) = field.split_at(field.len() - 1);
        let alphabet = alphabet(code.parse().unwrap());
        token += literal;
        for _ in 0..length.parse().unwrap() {
            token.push(*random.choice(&alphabet).unwrap());
        }
        rest = after;
    }
    token + rest
}

#[test]
fn every_vendors_token_is_redacted_whole_wherever_it_stands() {
    let mut random = Rng::with_seed(1);
    for (vendor, format) in FORMATS {
        let kept = ["Bearer ", "7012345678:"]
            .into_iter()
            .find(|start| format.starts_with(start))
            .unwrap_or("");
        for before in ["", "key ", "\\n", "\x1b[32m", "語", "x=\""] {
            let text = format!("{before}{} after", made_up(format, &mut random));
            let expected = format!("{before}{kept}{MARK} after");
            assert_eq!(redact(&text), expected, "{vendor}");
        }
    }
}

#[test]
fn every_token_shape_has_a_sample() {
    for (prefix, ..) in SHAPES {
        let has_sample = FORMATS
            .iter()
            .any(|(_, format)| format.trim_start_matches("7012345678:").starts_with(prefix));
        assert!(has_sample, "add the format of {prefix} tokens to FORMATS");
    }
}

#[test]
fn each_marked_value_is_masked_and_nothing_else() {
    let mut wrong = Vec::new();
    for case in cases(include_str!("../../../testdata/secrets/masked.txt")) {
        let mut random = Rng::with_seed(4);
        let text = case
            .replace("KEY_KIND", "PRIVATE KEY")
            .replace("␛", "\x1b")
            .replace("BASE64", &made_up("{64a}", &mut random));
        let parts = text.split(['«', '»']).enumerate();
        let expected: String = parts
            .map(|(at, part)| if at % 2 == 1 { MARK } else { part })
            .collect();
        let clean = redact(&text.replace(['«', '»'], "")).into_owned();
        if clean != expected || redact(&expected) != expected {
            wrong.push(format!("{case}\n    gave {clean}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn ordinary_text_is_kept() {
    let texts = cases(include_str!("../../../testdata/secrets/kept.txt"))
        .map(|case| case.replace("KEY_KIND", "PRIVATE KEY"));
    let changed: Vec<String> = texts.filter(|text| redact(text) != *text).collect();
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

/// One to a line, in which `⏎` is a line break.
fn cases(file: &str) -> impl Iterator<Item = String> {
    file.lines().map(|line| line.replace('⏎', "\n"))
}

#[test]
fn json_is_masked_by_its_keys_and_as_a_command() {
    for (value, expected) in [
        (
            json!({"db": {"password": "two words", "user": "app"}}),
            json!({"db": {"password": MARK, "user": "app"}}),
        ),
        (
            json!({"name": "DB_PASSWORD", "value": "swordfish"}),
            json!({"name": "DB_PASSWORD", "value": MARK}),
        ),
        (
            json!(["psql", "--password", "two words", "-h", "db"]),
            json!(["psql", "--password", MARK, "-h", "db"]),
        ),
        (
            json!(["mysql", "-uroot", "-pswordfish"]),
            json!(["mysql", "-uroot", "-p[REDACTED]"]),
        ),
        (
            json!(["curl", "-u", "me:swordfish"]),
            json!(["curl", "-u", "me:[REDACTED]"]),
        ),
        (
            json!(["sh", "-c", "DB_PASSWORD=swordfish make all"]),
            json!(["sh", "-c", "DB_PASSWORD=[REDACTED] make all"]),
        ),
        (
            json!({"token": "identifier", "max_tokens": "100000"}),
            json!({"token": "identifier", "max_tokens": "100000"}),
        ),
    ] {
        assert_eq!(*CleanJson::new(value), expected);
    }
}

#[test]
fn a_variables_value_is_masked_everywhere_unless_it_is_an_ordinary_word() {
    for (name, value, is_masked) in [
        ("POSTGRES_PASSWORD", "postgres", false),
        ("DB_PASSWORD", "change-me", false),
        ("DB_PASSWORD", "correct-horse-battery-staple", true),
        ("DB_PASSWORD", "hunter22", true),
        ("SECRET_KEY_BASE", "9f86d081884c7d65", true),
        ("TOKEN_FILE", "/run/token1234", false),
        ("PWD", "/home/me/shop2go", false),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xq3vB7/agent.1", false),
    ] {
        assert_eq!(
            super::is_secret_variable(name, value),
            is_masked,
            "{name}={value}"
        );
    }
}

#[test]
fn no_mix_of_any_syntax_panics() {
    let pieces = [
        "password",
        "name: ",
        "value",
        "{",
        "\"",
        "'",
        "\\",
        "\\u001b",
        "\\u00e9",
        "\x1b",
        "語",
        "é",
        "\n",
        "+",
        "12\t",
        "=",
        ":",
        " ",
        "(",
        "|",
        "<",
        ">",
        "</",
        "--token",
        "- ",
        "://",
        "@",
        "mysql -p",
        "-----END PRIVATE KEY-----",
        "Cookie",
        "a1b2c3d4",
    ];
    let mut random = Rng::with_seed(5);
    for _ in 0..40_000 {
        let text = mix(&pieces, &mut random);
        assert!(redact(&text).len() <= text.len() * MARK.len());
    }
}

/// Pieces of syntax that make no secret, in whatever order.
const HARMLESS: &[&str] = &[
    "sk-", "://", ":", "=", "語", "\x1b", "[", "\\", "\"", " ", "：", "word ",
];
/// Pieces that may, with those.
const SUSPECT: &[&str] = &[
    "@",
    "TOKEN",
    "a1b2c3d4",
    "Authorization",
    " --token ",
    "curl -u ",
];

fn mix(fragments: &[&str], random: &mut Rng) -> String {
    (0..random.usize(..14))
        .map(|_| *random.choice(fragments).unwrap())
        .collect()
}

#[test]
fn any_mix_of_harmless_fragments_is_kept() {
    let mut random = Rng::with_seed(2);
    for _ in 0..5000 {
        let text = mix(HARMLESS, &mut random);
        assert_eq!(redact(&text), text);
    }
}

#[test]
fn no_mix_of_fragments_hides_a_token_or_swallows_the_next_line() {
    let fragments = [HARMLESS, SUSPECT].concat();
    let mut random = Rng::with_seed(3);
    for _ in 0..5000 {
        let before = mix(&fragments, &mut random);
        let token = made_up("ghp_{36a}", &mut random);
        let after = mix(&fragments, &mut random);
        let text = format!("{before}\nkept {token} too\n{after}");
        let clean = redact(&text);
        assert!(
            clean.contains(&format!("\nkept {MARK} too\n")),
            "{text:?} gave {clean:?}"
        );
    }
}
