# The readings that are well above their device's mean, which it takes from the file that means.yaml writes.
params: {readings: readings.csv, margin: 5}
graph:
  nodes:
    readings: {type: source, nodeType: file, props: {datasource: "${readings}"}}
    means: {type: source, nodeType: file, props: {datasource: means.csv, sourceType: table}}
    clean: {type: operator, nodeType: subflow, props: {flow: clean, params: {field: temperature}}}
    join:
      type: operator
      nodeType: join
      props: {from: readings, joins: [{name: means, type: inner, "on": readings.device = means.device}]}
    high: {type: operator, nodeType: filter, props: {expr: "readings.temperature > means.mean + ${margin}"}}
    peaks: {type: sink, nodeType: file, props: {path: peaks.csv, fileType: csv, hasHeader: true, fields: [ts, device, temperature, mean]}}
  topo:
    edges: {readings: [clean], clean: [join], means: [join], join: [high], high: [peaks]}
