# Runnel's settings, each at its default: runnel serve --config runnel.yaml
# To change one, remove the # before it and before its section.
# Flags override RUNNEL_* variables, which override this file. See docs/configuration.md.

# The folder for rules, journals and logs. Relative paths start at the working folder.
#data: data

# The folders that rules may write beneath. A rule's relative path starts at the first.
# None means <data>/files and the system's temporary folder.
#fileRoots: []

# A folder of streams and rules as files, read at the start and on SIGHUP. See docs/rule-files.md.
#rulesDir: ""

# The address of the REST API. Beyond loopback it needs a token.
#listen: 127.0.0.1:9081

# The bearer token that REST calls must carry. Put secrets in quotes.
#token: ""

# With both of these PEM files, the REST API is HTTPS.
#tls:
#  cert: ""
#  key: ""

# The default broker.
#mqtt:
#  # Its URL. None means the embedded broker if that runs, or else tcp://127.0.0.1:1883.
#  server: ""
#  username: ""
#  password: ""

# The embedded broker, which takes the place of mqtt.server.
#broker:
#  # An address, such as 127.0.0.1:1883, starts it. Beyond loopback it needs a password.
#  listen: ""
#  # Clients give it with any username.
#  password: ""

# Where httppush streams take requests. Beyond loopback that needs a token, which senders give as a bearer token.
#push:
#  listen: 127.0.0.1:10081
#  token: ""

#journal:
#  # The disk space of each stream's journal. A full one stops reading.
#  maxSize: 256MiB
#  # When acknowledged messages reach the disk: within a "second", or "always" before the acknowledgement.
#  sync: second

#checkpoint:
#  # How long after new work a checkpoint is taken.
#  interval: 10s

#outbox:
#  # The disk space for the backlogs of all running rules together. A stopped rule's is kept besides.
#  maxSize: 2GiB
#  # When that is spent, the action furthest behind gives up its oldest output (dropOldest), or holds up its rule (block).
#  whenFull: dropOldest
#  # The disk space for the messages that each action's target has refused.
#  deadLetterSize: 16MiB

#log:
#  # debug, info, warn or error.
#  level: info
#  # The disk space of all the files in <data>/log.
#  maxSize: 8MiB
#  # Whether the log also goes to standard error.
#  console: true

#limits:
#  # A payload that is larger, or nested deeper, is counted and skipped.
#  payloadSize: 4MiB
#  jsonDepth: 128
#  # A larger REST body is refused.
#  requestSize: 8MiB
#  # A statement that is longer, or nested deeper, is refused.
#  sqlSize: 64KiB
#  sqlDepth: 150
#  # A flow with more operators, those of its sub-flows included, is refused.
#  graphOperators: 100
#  # A rule that remembers this much loses the rows that would add to it.
#  stateSize: 256MiB
#  # A function that would build a larger value fails its row.
#  valueSize: 16MiB
#  # Past this a file action closes its least recently used file.
#  openFiles: 256
#  # Past this many current files a file action rolls its oldest.
#  paths: 100000
