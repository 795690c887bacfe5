# yaml-language-server: $schema=../../schema/learning.schema.json
schema: 1
id: L-svyx8agaew
created: 2026-03-14T09:30:00Z

type: insight

summary: Retry on 429 with backoff

detail: ""

tags: []

importance: medium

files: []

# active, resolved or obsolete
status: active
