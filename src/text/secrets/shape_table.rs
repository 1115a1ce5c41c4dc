//! The forms of vendors' tokens. Each has a sample in testdata/secrets/formats.txt.

use Alphabet::{Alphanumeric, Capitals, Dotted, Generated, Hexadecimal, Name};

#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    Hexadecimal,
    /// With digits.
    Capitals,
    Alphanumeric,
    /// With `_` and `-` too.
    Name,
    /// A name with a long random part, for a prefix that names in code have too.
    Generated,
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
    ("sbp_", 40, Name),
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
    ("figd_", 38, Name),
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
    // TypeSafe
    ("ts_live_", 20, Name),
    // OpenCode
    ("oc_sk_", 40, Name),
    // Amp
    ("sgamp_", 20, Name),
    // Cerebras
    ("csk-", 48, Alphanumeric),
    // Fireworks
    ("fw_", 24, Generated),
    // Together
    ("tgp_v1_", 43, Name),
    // Gemini
    ("AQ.Ab8", 44, Name),
    // Pinecone
    ("pcsk_", 60, Name),
    // Jina
    ("jina_", 60, Generated),
    // LlamaCloud
    ("llx-", 44, Alphanumeric),
    // Weights & Biases
    ("wandb_v1_", 77, Name),
    // E2B
    ("e2b_", 40, Hexadecimal),
    // Daytona
    ("dtn_", 64, Hexadecimal),
    // Devin
    ("apk_", 80, Dotted),
    // Firecrawl
    ("fc-", 32, Hexadecimal),
    // RunPod
    ("rpa_", 30, Alphanumeric),
    // Brave Search
    ("BSA", 24, Generated),
    // Vercel
    ("vcp_", 56, Name),
    // Vercel AI Gateway
    ("vck_", 56, Name),
    // Vercel app
    ("vca_", 56, Name),
    // Vercel refresh
    ("vcr_", 56, Name),
    // Vercel integration
    ("vci_", 56, Name),
    // Cloudflare user
    ("cfut_", 48, Alphanumeric),
    // Cloudflare account
    ("cfat_", 48, Alphanumeric),
    // Cloudflare origin CA
    ("v1.0-", 170, Name),
    // Render
    ("rnd_", 28, Generated),
    // Railway
    ("rlwy_", 36, Name),
    // Deno
    ("ddp_", 36, Alphanumeric),
    // Deno organisation
    ("ddo_", 36, Alphanumeric),
    // Scalingo
    ("tk-us-", 48, Name),
    // Val Town
    ("vtwn_", 20, Name),
    // Neon
    ("napi_", 64, Generated),
    // Neon role
    ("npg_", 12, Alphanumeric),
    // Aiven
    ("AVNS_", 19, Name),
    // CockroachDB
    ("CCDB1_", 63, Name),
    // Elastic Cloud
    ("essu_", 60, Dotted),
    // DataStax
    ("AstraCS:", 20, Alphanumeric),
    // CircleCI
    ("CCIPAT_", 63, Name),
    // CircleCI project
    ("CCIPRJ_", 63, Name),
    // Buildkite
    ("bkua_", 40, Alphanumeric),
    // Buildkite agent
    ("bkct_", 73, Name),
    // Bitbucket Data Center
    ("BBDC-", 32, Dotted),
    // Octopus Deploy
    ("API-", 26, Capitals),
    // Infracost
    ("ico-", 32, Alphanumeric),
    // NuGet
    ("oy2", 43, Generated),
    // Packagist
    ("packagist_", 68, Generated),
    // Cloudsmith
    ("csa_", 36, Alphanumeric),
    // Docker Swarm join
    ("SWMTKN-1-", 70, Name),
    // Docker Swarm unlock
    ("SWMKEY-1-", 40, Dotted),
    // 1Password secret key
    ("A3-", 36, Name),
    // Slack cookie
    ("xoxd-", 80, Dotted),
    // Slack configuration
    ("xoxe.", 160, Dotted),
    // Resend
    ("re_", 33, Generated),
    // MailerSend
    ("mlsn.", 30, Alphanumeric),
    // PostHog
    ("phx_", 41, Generated),
    // New Relic insert
    ("NRII-", 32, Name),
    // Postman collection
    ("PMAT-", 26, Alphanumeric),
    // HubSpot
    ("pat-na1-", 36, Name),
    // WakaTime
    ("waka_", 36, Name),
    // Inngest
    ("signkey-", 28, Generated),
    // JSON Web Token in base 64
    ("ZXlKaGJHY2lP", 40, Dotted),
    // Atlassian access
    ("ATCTT3", 100, Dotted),
    // Aikido
    ("AIK_", 23, Generated),
    // Canva
    ("cnvca", 51, Name),
    // DevCycle
    ("dvc_server_", 8, Name),
    // Devin service
    ("cog_", 52, Alphanumeric),
    // Exoscale
    ("EXO", 24, Generated),
    // Ionic
    ("ion_", 42, Alphanumeric),
    // Labelbox
    ("lbx_", 43, Name),
    // Mergify
    ("mergify_application_key_", 40, Name),
    // MongoDB Atlas
    ("mdb_sa_sk_", 40, Name),
    // Nylas
    ("nyk_", 67, Name),
    // OneSignal
    ("os_v2_", 100, Name),
    // Onfido
    ("api_live", 21, Dotted),
    // Pinterest
    ("pina_", 20, Name),
    // Rootly
    ("rootly_", 64, Hexadecimal),
    // Unkey
    ("unkey_", 20, Generated),
    // UpCloud
    ("ucat_", 24, Alphanumeric),
    // Zuplo
    ("zpka_", 41, Name),
    // Many vendors say so in a prefix of their own. These come last, since the first prefix that fits decides.
    ("sk_", 24, Generated),
    ("api_", 26, Generated),
    ("pat_", 20, Generated),
    ("oat_", 20, Generated),
    ("secret_", 32, Generated),
    ("sec_", 32, Generated),
    ("live_", 20, Generated),
    ("prod_", 20, Generated),
    ("production_", 20, Generated),
];
pub const TELEGRAM: &str = "AA";
pub const BEARER: &str = "Bearer ";
