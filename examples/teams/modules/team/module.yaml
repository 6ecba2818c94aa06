inputs:
  repo:
    type: string
    description: The team's repository, as owner/name.
  actor:
    type: string
    description: Who is woken.
  cooldown:
    type: string
    description: Build failures within this time of a wake share the next one.
    default: 5m

sources:
  - id: inbound # POST /webhook/team.<key>.inbound
    connector: webhook

transforms:
  - name: humans
    type: package
    package: filter
    config:
      exclude:
        payload.sender.type: Bot
  - name: once
    type: package
    package: dedup
    config:
      key: [payload.review_id]
      window: 1h

routes:
  - name: reviews
    when:
      source: inbound
      kinds: [review.submitted]
      filter:
        payload.repo: ${inputs.repo}
    transforms:
      - ref: humans
      - ref: once
    then:
      actor: ${inputs.actor}
    with:
      prompt_file: ./review.md

  - name: builds
    when:
      source: inbound
      kinds: [build.failed]
      filter:
        payload.repo: ${inputs.repo}
    then:
      actor: ${inputs.actor}
    with:
      prompt_file: ./build.md
    wake:
      mode: batch
      cooldown: ${inputs.cooldown}
