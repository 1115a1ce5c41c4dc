//! Tokens that their own form gives away.

use super::values::is_made_of_words;
use super::{is_name_byte, run};
use Alphabet::{Alphanumeric, Capitals, Dotted, Hexadecimal, Name};
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Alphabet {
    Hexadecimal,
    /// With digits.
    Capitals,
    Alphanumeric,
    /// With `_` and `-` too.
    Name,
    /// With the signs of base 64 and dots too.
    Dotted,
}

/// A prefix, and the least number of characters after it.
pub const SHAPES: &[(&str, usize, Alphabet)] = &[
    // OpenAI, Anthropic, OpenRouter
    ("sk-", 20, Name),
    // Stripe
    ("sk_live_", 10, Name),
    ("sk_test_", 10, Name),
    ("sk_prod_", 10, Name),
    ("rk_live_", 10, Name),
    ("rk_test_", 10, Name),
    ("whsec_", 20, Name),
    // GitHub
    ("ghp_", 20, Name),
    ("gho_", 20, Name),
    ("ghu_", 20, Name),
    ("ghs_", 20, Name),
    ("ghr_", 20, Name),
    ("github_pat_", 20, Name),
    // GitLab
    ("glpat-", 20, Dotted),
    ("glptt-", 20, Name),
    ("glrt-", 20, Dotted),
    ("gldt-", 20, Name),
    ("glcbt-", 20, Name),
    ("gloas-", 20, Name),
    ("glagent-", 20, Name),
    ("GR1348941", 20, Name),
    // Groq
    ("gsk_", 30, Name),
    // xAI
    ("xai-", 30, Name),
    // Perplexity
    ("pplx-", 40, Name),
    // Hugging Face
    ("hf_", 30, Name),
    // Slack
    ("xoxb-", 10, Name),
    ("xoxp-", 10, Name),
    ("xoxa-", 10, Name),
    ("xoxr-", 10, Name),
    ("xoxs-", 10, Name),
    ("xoxe-", 10, Name),
    ("xapp-", 10, Name),
    // AWS
    ("AKIA", 16, Capitals),
    ("ASIA", 16, Capitals),
    ("ABSK", 100, Dotted),
    // Google
    ("AIza", 30, Name),
    ("ya29.", 20, Dotted),
    ("GOCSPX-", 24, Name),
    // Alibaba Cloud
    ("LTAI", 20, Alphanumeric),
    // DigitalOcean
    ("dop_v1_", 40, Name),
    ("doo_v1_", 40, Name),
    ("dor_v1_", 40, Name),
    // Fly.io
    ("fo1_", 40, Name),
    ("fm2_", 100, Dotted),
    // Heroku
    ("HRKU-", 30, Name),
    // npm
    ("npm_", 30, Name),
    // PyPI
    ("pypi-", 40, Name),
    // RubyGems
    ("rubygems_", 40, Name),
    // Clojars
    ("CLOJARS_", 60, Alphanumeric),
    // Docker Hub
    ("dckr_pat_", 24, Name),
    // Artifactory
    ("AKCp", 60, Alphanumeric),
    // Vault
    ("hvs.", 24, Name),
    ("hvb.", 100, Name),
    // Terraform
    ("atlasv1.", 60, Dotted),
    // Pulumi
    ("pul-", 40, Hexadecimal),
    // Doppler
    ("dp.pt.", 40, Name),
    // 1Password
    ("ops_", 200, Dotted),
    // age
    ("AGE-SECRET-KEY-1", 58, Capitals),
    // Databricks
    ("dapi", 32, Alphanumeric),
    // PlanetScale
    ("pscale_", 35, Dotted),
    // Supabase
    ("sbp_", 40, Hexadecimal),
    // Grafana
    ("glc_", 32, Dotted),
    ("glsa_", 40, Name),
    // Dynatrace
    ("dt0c01.", 80, Dotted),
    // New Relic
    ("NRAK-", 27, Capitals),
    // Sentry
    ("sntrys_", 60, Dotted),
    ("sntryu_", 60, Hexadecimal),
    // SendGrid
    ("SG.", 40, Dotted),
    // Brevo
    ("xkeysib-", 64, Name),
    // Twilio
    ("SK", 32, Hexadecimal),
    // Shopify
    ("shpat_", 32, Hexadecimal),
    ("shpca_", 32, Hexadecimal),
    ("shppa_", 32, Hexadecimal),
    ("shpss_", 32, Hexadecimal),
    // Square
    ("sq0atp-", 22, Name),
    // Flutterwave
    ("FLWSECK_TEST-", 12, Name),
    // Shippo
    ("shippo_", 44, Name),
    // Duffel
    ("duffel_", 46, Dotted),
    // EasyPost
    ("EZAK", 54, Alphanumeric),
    ("EZTK", 54, Alphanumeric),
    // Atlassian
    ("ATATT3", 100, Dotted),
    // Linear
    ("lin_api_", 40, Name),
    // Notion
    ("ntn_", 40, Name),
    // Postman
    ("PMAK-", 50, Name),
    // Prefect
    ("pnu_", 36, Name),
    // ReadMe
    ("rdme_", 60, Name),
    // Frame.io
    ("fio-u-", 60, Dotted),
    // Adobe
    ("p8e-", 32, Name),
    // OpenShift
    ("sha256~", 43, Name),
    // SonarQube user
    ("squ_", 40, Hexadecimal),
    // SonarQube project
    ("sqp_", 40, Hexadecimal),
    // Mailgun
    ("key-", 32, Hexadecimal),
    // Square, Facebook
    ("EAA", 60, Name),
    // Dropbox
    ("sl.", 130, Dotted),
    // Artifactory reference
    ("cmVmd", 59, Alphanumeric),
    // Amazon Bedrock, short-lived
    ("bedrock-api-key-", 28, Dotted),
    // GitLab feed
    ("glft-", 20, Name),
    // GitLab SCIM
    ("glsoat-", 20, Name),
    // Slack client
    ("xoxc-", 10, Name),
    // Supabase secret
    ("sb_secret_", 24, Name),
    // Tailscale
    ("tskey-", 30, Name),
    // Replicate
    ("r8_", 37, Alphanumeric),
    // NVIDIA
    ("nvapi-", 40, Name),
    // Tavily
    ("tvly-", 30, Name),
    // Stripe restricted production
    ("rk_prod_", 10, Name),
    // GitLab feature flags
    ("glffct-", 20, Name),
    // GitLab incoming mail
    ("glimt-", 20, Name),
    // Hugging Face organisation
    ("api_org_", 34, Alphanumeric),
    // Doppler service
    ("dp.st.", 40, Dotted),
    // Square secret
    ("sq0csp-", 40, Name),
    // Sourcegraph
    ("sgp_", 40, Name),
    // Typeform
    ("tfp_", 59, Dotted),
    // Docker organisation
    ("dckr_oat_", 24, Name),
    // Figma
    ("figd_", 40, Name),
    // LangSmith
    ("lsv2_", 40, Name),
    // Bitbucket
    ("ATBB", 32, Alphanumeric),
    // Netlify
    ("nfp_", 36, Alphanumeric),
    // Google refresh
    ("1//0", 60, Name),
    // JSON Web Token
    ("eyJ", 30, Dotted),
    // Telegram, after the bot's number
    (TELEGRAM, 33, Name),
    (BEARER, 16, Dotted),
];
const TELEGRAM: &str = "AA";
const SHORTEST_TOKEN: usize = 15;
const BEARER: &str = "Bearer ";

/// For each first byte, a bit for each second one that a shape starts with. So most words cost one look-up.
const STARTS: [u128; 128] = {
    let mut table = [0; 128];
    let mut row = 0;
    while row < SHAPES.len() {
        let prefix = SHAPES[row].0.as_bytes();
        table[prefix[0] as usize] |= 1 << prefix[1];
        row += 1;
    }
    table
};

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hexadecimal => byte.is_ascii_hexdigit(),
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            Name => is_name_byte(byte),
            Dotted => is_name_byte(byte) || b".+/=~".contains(&byte),
        }
    }
}

/// The token that starts with the letter or digit at `start`.
pub fn at(text: &str, start: usize, searched_to: &mut usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let second = *bytes.get(start + 1).filter(|byte| byte.is_ascii())?;
    if STARTS[usize::from(bytes[start])] >> second & 1 == 0 {
        return None;
    }
    let is_cut_short = bytes.get(start..start + SHORTEST_TOKEN)?.contains(&b' ');
    if is_cut_short && !bytes[start..].starts_with(BEARER.as_bytes()) {
        return None;
    }
    let &(prefix, least, alphabet) = SHAPES
        .iter()
        .find(|(prefix, ..)| bytes[start..].starts_with(prefix.as_bytes()))?;
    if prefix == TELEGRAM && !matches!(bytes[..start], [.., b'0'..=b'9', b':']) {
        return None;
    }
    let body = start + prefix.len();
    let end = run(bytes, body, |byte| alphabet.has(byte));
    if end - body < least {
        return None;
    }
    // As `npm_config_registry` is. A token of one case may lack digits by chance, and has no separators.
    let has_separators = text[body..end].contains(['_', '-', '.']);
    let has_one_case = !text[body..end].contains(char::is_uppercase)
        || !text[body..end].contains(char::is_lowercase);
    if has_separators && has_one_case && is_made_of_words(text[body..end].trim_end_matches('=')) {
        *searched_to = end;
        return None;
    }
    Some(if prefix == BEARER {
        body..end
    } else {
        start..end
    })
}
