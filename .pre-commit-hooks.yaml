# For the pre-commit framework. `gitmem hooks install` needs none of this.
- id: gitmem
  name: gitmem pre-commit
  entry: gitmem hooks run pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-post-commit
  name: gitmem post-commit
  entry: gitmem hooks run post-commit
  language: python
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-post-merge
  name: gitmem post-merge
  entry: gitmem hooks run post-merge
  language: python
  stages: [post-merge]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-post-checkout
  name: gitmem post-checkout
  entry: gitmem hooks run post-checkout
  language: python
  stages: [post-checkout]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-post-rewrite
  name: gitmem post-rewrite
  entry: gitmem hooks run post-rewrite
  language: python
  stages: [post-rewrite]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-pre-push
  name: gitmem pre-push
  entry: gitmem hooks run pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
