actors:
  # Posts {event, launch_prompt} as JSON, and tries again until it gets a 2xx.
  - id: __name__
    connector: webhook
    config:
      url: ${__NAME___URL} # Where actor __name__ posts its wakes
