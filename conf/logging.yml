version: 1
disable_existing_loggers: false

formatters:
  plain:
    format: "%(asctime)s  %(message)s"
    datefmt: "%H:%M:%S"

# Not Kedro's rich handler, which reads "[CLS]" as markup.
handlers:
  console:
    class: logging.StreamHandler
    formatter: plain
    stream: ext://sys.stderr

loggers:
  kedro:
    level: WARNING
  robust_qa:
    level: INFO

root:
  level: WARNING
  handlers: [console]
