# A job that orders two flows, since the second reads what the first writes. Both use the sub-flow in clean.yaml.
#
#   runnel run daily.yaml --param margin=3
include: [clean.yaml]
steps:
  means: {file: means.yaml, onSuccess: [peaks]}
  peaks: {file: peaks.yaml}
