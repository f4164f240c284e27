# Each device's mean temperature.
#
#   runnel run means.yaml --include clean.yaml
params: {readings: readings.csv}
graph:
  nodes:
    readings: {type: source, nodeType: file, props: {datasource: "${readings}"}}
    clean: {type: operator, nodeType: subflow, props: {flow: clean, params: {field: temperature}}}
    mean: {type: operator, nodeType: aggregate, props: {keys: [device], columns: [{name: mean, fn: AVERAGE, field: temperature}]}}
    means: {type: sink, nodeType: file, props: {path: means.csv, fileType: csv, hasHeader: true}}
  topo:
    edges: {readings: [clean], clean: [mean], mean: [means]}
