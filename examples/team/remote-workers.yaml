# Publishes the scheduler, so that workers on other machines can join. It answers only to the
# cluster's certificate.
services:
  scheduler:
    ports:
      - 8786:8786
