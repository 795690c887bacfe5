"""The forms that providers give their keys. The facts are from gitleaks' and Kingfisher's rules.

A learning's `allowed_secrets` holds hashes of the matched text, so a pattern here must go on
matching the same span. To cover more, add a pattern after it.
"""

# Each pattern starts with a literal, and is compiled only for a text that has it. `~` marks where
# the literal ends: a match must not be the tail of a longer word.
KEY_FORMS = {
    "an AWS access key": [r"AKIA~[A-Z0-9]{16}\b", r"ASIA~[A-Z0-9]{16}\b"],
    "an Amazon Bedrock key": [r"ABSK~[A-Za-z0-9+/]{100,}=*", r"bedrock-api-key-~[\w+/]{60,}=*"],
    "a GitHub token": [r"gh~[pousr]_[A-Za-z0-9]{30,}", r"github_pat_~\w{40,}"],
    "a GitLab token": [
        r"glpat-~[\w-]{20,}",
        r"gl~(?:rtr?|dt|ft|ptt|cbt|imt|oas|soat|ffct|agent)-[\w-]{20,}",
        r"GR1348941~[\w-]{20,}",
    ],
    "an OpenAI or Anthropic key": [
        r"sk-~(?:ant|proj|svcacct|admin|or)-(?=[a-z-]{0,200}[A-Z0-9])[\w-]{20,}",
        r"sk-~[A-Za-z0-9]{32,}",
    ],
    "a live Stripe key": [r"k_live_(?<=\b[sr]k_live_)[A-Za-z0-9]{16,}", r"whsec_~[A-Za-z0-9]{24,}"],
    "a Slack token": [
        r"xox~[abeprs]-\d[\w-]{10,}",
        r"xapp-~\d-[\w-]{20,}",
        r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
        r"hooks\.slack\.com/(?:workflows|triggers)/[\w/]{40,}",
        r"xox~[cd]-[\w%-]{30,}",
    ],
    "a Google key": [
        r"AIza~[\w-]{35}",
        r"GOCSPX-~[\w-]{28}",
        r"ya29\.[\w-]{40,}",
        r"1//0~[\w-]{40,}",
    ],
    "an Azure storage key": [r"AccountKey=[A-Za-z0-9+/]{60,}"],
    "an Azure client secret": [r"Q\x7e(?<=\b[\w.\x7e]{3}\dQ\x7e)[\w.\x7e-]{31,34}"],
    "a Hugging Face token": [r"hf_~[A-Za-z0-9]{34,}", r"api_org_~[A-Za-z0-9]{34}"],
    "a package registry token": [
        r"npm_~[A-Za-z0-9]{36}",
        r"pypi-~AgE[\w-]{50,}",
        r"rubygems_~[a-f0-9]{48}",
        r"CLOJARS_~[A-Za-z0-9]{60}",
        r"AKCp~[A-Za-z0-9]{69}",
        r"cmVmd~[A-Za-z0-9]{59}",
    ],
    "a gitmem token": [r"gmt_~[0-9a-f]{48}"],
    "a SendGrid key": [r"SG\.[\w-]{22}\.[\w-]{43}"],
    "a DigitalOcean token": [r"do~[opr]_v1_[a-f0-9]{64}"],
    "a Groq or xAI key": [r"gsk_~[A-Za-z0-9]{48,}", r"xai-~[A-Za-z0-9]{60,}"],
    "a signed web token": [r"eyJ~[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}"],
    "a private key": [r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"],
    "a 1Password token": [r"ops_eyJ~[\w+/-]{100,}=*"],
    "an Airtable token": [r"pat~[A-Za-z0-9]{14}\.[a-f0-9]{64}"],
    "an Alibaba Cloud key": [r"LTAI~[A-Za-z0-9]{20}\b"],
    "an Atlassian token": [r"ATATT~[\w=-]{100,}"],
    "a Brevo key": [r"xkeysib-~[a-f0-9]{64}-[A-Za-z0-9]{16}"],
    "a Buildkite token": [r"bkua_~[a-z0-9]{40,}"],
    "a Cerebras key": [r"csk-~[a-z0-9]{48}"],
    "a CircleCI token": [r"CCIP~(?:AT|RJ)_[A-Za-z0-9]{22}_[a-z0-9]{40}"],
    "a Cloudflare token": [r"cf~[ua]t_[A-Za-z0-9]{48}"],
    "a Databricks token": [r"dapi~[a-f0-9]{32}"],
    "a Docker token": [r"dckr_~[po]at_[\w-]{27,}", r"SWMTKN-1-~[a-z0-9]{50,}-[a-z0-9]{24,}"],
    "a Doppler token": [r"dp\.(?:pt|ct|sa|st(?:\.[\w-]{2,35})?)\.[A-Za-z0-9]{40,}"],
    "a Dynatrace token": [r"dt0c01\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}"],
    "a Facebook token": [r"EAA~[MC][A-Za-z0-9]{100,}"],
    "a Figma token": [r"figd_~[\w-]{38,}"],
    "a Fly.io token": [r"fo1_~[\w-]{43}", r"fm~(?:1[ar]|2)_[A-Za-z0-9+/]{100,}=*"],
    "a Grafana token": [
        r"glsa_~[A-Za-z0-9]{32}_[A-Fa-f0-9]{8}",
        r"glc_~[A-Za-z0-9+/]{32,}=*",
        r"eyJrIjoi~[A-Za-z0-9]{70,}=*",
    ],
    "a Heroku key": [r"HRKU-~[\w-]{36,}"],
    "a LangSmith key": [r"lsv2_~(?:pt|sk)_[a-f0-9]{32}_[a-f0-9]{10}"],
    "a Linear key": [r"lin_api_~[A-Za-z0-9]{40}"],
    "a Mailgun key": [r"key-(?<![\w-]key-)[a-f0-9]{32}\b"],
    "a Neon key": [r"napi_~[A-Za-z0-9]{64}"],
    "a New Relic key": [r"NRAK-~[A-Z0-9]{27}"],
    "a Notion token": [r"ntn_~\d{11}[A-Za-z0-9]{35}"],
    "an NVIDIA key": [r"nvapi-~[\w-]{60,}"],
    "an OpenShift token": [r"sha256\x7e[\w-]{43}"],
    "a Perplexity key": [r"pplx-~[A-Za-z0-9]{48}"],
    "a Pinecone key": [r"pcsk_~[A-Za-z0-9]{5,6}_[A-Za-z0-9]{63}"],
    "a PlanetScale token": [r"pscale_~(?:tkn|oauth|pw)_[\w=-]{32,}"],
    "a PostHog key": [r"phx_~[\w-]{41,}"],
    "a Postman key": [r"PMAK-~[a-f0-9]{24}-[a-f0-9]{34}"],
    "a Prefect key": [r"pnu_~[A-Za-z0-9]{36}"],
    "a Pulumi token": [r"pul-~[a-f0-9]{40}"],
    "a Render key": [r"rnd_~[A-Za-z0-9]{28}\b"],
    "a Replicate token": [r"r8_~[A-Za-z0-9]{37}"],
    "a Sentry token": [r"sntryu_~[a-f0-9]{64}", r"sntrys_eyJ~[\w+/=]{60,}"],
    "a Shopify token": [r"shp~(?:at|ca|pa|ss)_[A-Fa-f0-9]{32}"],
    "a Sourcegraph token": [r"sgp_~(?:[a-f0-9]{16}_|local_)?[a-f0-9]{40}"],
    "a Square token": [r"sq0~(?:atp|csp)-[\w-]{22,}"],
    "a Supabase key": [r"sbp_~[a-z0-9]{40}", r"sb_secret_~[\w-]{31,}"],
    "a Tailscale key": [r"tskey-~[a-z]{3,7}-[\w-]{20,}"],
    "a Terraform token": [r"atlasv1\.(?<=\w\.atlasv1\.)[\w=-]{60,}"],
    "a Twilio key": [r"SK~[a-f0-9]{32}\b"],
    "a Vault token": [r"hv~[sbr]\.[\w-]{24,}"],
    "a Vercel token": [r"vc~[kaipr]_[\w-]{56}"],
    "a chat webhook": [
        r"discord(?:app)?\.com/api/webhooks/\d{17,}/[\w-]{60,}",
        r"webhook\.office\.com/webhookb2/[\w@-]{73}/IncomingWebhook/[\w/-]{60,}",
    ],
    "a Telegram token": [r"AA(?<=\d{8}:AA)[\w-]{33}"],
}

# These need the text around the secret too. The group `value` or `password` is the secret itself.
FORMS_IN_CONTEXT = {
    "an AWS secret key": [
        rf"{name}[\"']?\s?[:=]\s?[\"']?(?P<value>[A-Za-z0-9/+]{{40}})"
        for name in ("secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey")
    ],
    "a private key": [
        # Its lines may be escaped, quoted, or follow headers. Older hashes end at `first`.
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s*[A-Za-z0-9+/=]{16,})*"
        r"(?P<first>)(?:(?:[\s\"',>#]|\\{1,2}[nr]|[A-Z][\w-]{3,12}: [^\n\\]{1,80}+){1,40}+"
        r"[A-Za-z0-9+/=]{16,})*(?<!-)"
    ],
    "a password in a URL": [
        r"://(?P<user>[^\s/:@?#]{0,200}):(?!\d+[?#])(?P<password>[^\s/@]{1,200})@"
        r"(?=[\w\[])(?!sha\d+:)",
        # A password with a slash. In an http URL that would be a port and a path.
        r"://(?<!http://)(?<!https://)(?P<user>[\w.-]{1,200}):(?!\d*/)"
        r"(?P<password>[\w+=-]{1,200}/[\w+=/-]{0,200}[\w+=-])@(?=\w)(?!sha\d+:)",
        r"[?&;](?i:password|passwd|pwd)=(?P<password>[^\s&;\"'`]{6,200})",
    ],
}
