# A noisy sensor, denoised, deduplicated and averaged into an asset's property.
#
#   runnel import noisy.yaml
#   for level in 50 50 99 50 50 50 0 52 52 54 54 54; do mosquitto_pub -t tanks -m "{\"tank\": \"tank-1\", \"level\": $level}"; done
#   curl localhost:9081/assets/tank-1
models:
  tank:
    properties:
      level: {type: DOUBLE, unit: cm}
assets:
  tank-1: {model: tank}
rules:
  noisy:
    graph:
      nodes:
        tanks: {type: source, nodeType: mqtt, props: {datasource: tanks}}
        # Of each three readings, keeps those with the most frequent value.
        denoise:
          type: operator
          nodeType: denoise
          props: {keys: [tank], field: level, algorithm: MaxCountOfValue, window: {type: TumblingCountWindows, size: 3}}
        # Passes a level on when it has changed, and at least once a minute.
        changed: {type: operator, nodeType: dedup, props: {keys: [tank], fields: [level], timeout: 60}}
        average:
          type: operator
          nodeType: aggregate
          props:
            keys: [tank]
            window: {type: SlidingCountWindows, size: 3, slide: 1}
            columns: [{name: level, fn: AVERAGE, field: level}]
        asset: {type: sink, nodeType: asset, props: {assetField: tank}}
        history: {type: sink, nodeType: file, props: {path: levels.jsonl}}
      topo:
        edges: {tanks: [denoise], denoise: [changed], changed: [average], average: [asset, history]}
