sources:
  # Takes JSON at POST http://127.0.0.1:4800/webhook/__name__
  - id: __name__
    connector: webhook
    # Before other machines can reach it, have senders sign their requests:
    # config:
    #   secret: ${__NAME___SECRET}
