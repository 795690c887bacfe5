# Copy into .gitlab-ci.yml, and set GITMEM_URL to the URL of gitmem's repository.
.gitmem:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
  before_script:
    - git clone -q --depth 1 "$GITMEM_URL" /tmp/gitmem
    - pip install -q /tmp/gitmem

# It has no `rules`, so it joins the pipelines that you have. A rule for merge requests would start
# a second pipeline, which alone would decide "Pipelines must succeed". On the default branch it
# gives the empty report that the code quality widget compares with.
gitmem-review:
  extends: .gitmem
  script:
    # For a fork, origin is not the target project.
    - >-
      if [ "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" = "$CI_PROJECT_ID" ]; then target=origin;
      else target="$CI_MERGE_REQUEST_PROJECT_URL.git"; fi
    - git fetch -q "$target" "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
    - gitmem review FETCH_HEAD --format gitlab --fail-on never > gitmem-review.json
    - gitmem review FETCH_HEAD
  artifacts:
    when: always
    reports:
      codequality: gitmem-review.json

# Add a pipeline schedule, and a masked variable GITMEM_PUSH_URL with a token that can push.
gitmem-tidy:
  extends: .gitmem
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - git remote set-url origin "$GITMEM_PUSH_URL"
    - git fetch -q origin "+refs/heads/*:refs/remotes/origin/*"
    - git remote set-head origin "$CI_DEFAULT_BRANCH"
    - sh /tmp/gitmem/hooks/ci/tidy.sh -o merge_request.create
