# yaml-language-server: $schema=../../schema/learning.schema.json
schema: 1
id: L-660sqha3z1
created: 2026-03-14T09:30:00Z

type: insight

summary: Retry on 429 with backoff

detail: ""

tags: []

importance: medium

files: []


status: active
