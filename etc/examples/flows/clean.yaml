# A sub-flow, which means.yaml and peaks.yaml both use. It drops impossible values, and readings that came twice.
# $${name} is a parameter of the sub-flow, so that runnel import does not take it for a variable.
flows:
  clean:
    params: {field: null, least: -50, most: 500}
    graph:
      nodes:
        in: {type: source, nodeType: input}
        possible: {type: operator, nodeType: filter, props: {expr: "$${field} BETWEEN $${least} AND $${most}"}}
        once: {type: operator, nodeType: dedup, props: {keys: [device], fields: [ts]}}
        out: {type: sink, nodeType: output}
      topo:
        edges: {in: [possible], possible: [once], once: [out]}
