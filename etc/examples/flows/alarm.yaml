# An alarm on temperature and smoke, which different sensors of a room send in different messages.
#
#   runnel import alarm.yaml
#   mosquitto_pub -t rooms/thermometer -m '{"room": "paint shop", "temperature": 71}'
#   mosquitto_pub -t rooms/detector -m '{"room": "paint shop", "smoke": true}'
graph:
  nodes:
    rooms: {type: source, nodeType: mqtt, props: {datasource: rooms/+}}
    # Keeps each room's latest values, and sends a row when one changes and both are alarming.
    fire:
      type: operator
      nodeType: state
      props: {keys: [room], fields: [temperature, smoke], when: temperature > 60 AND smoke}
    alarms: {type: sink, nodeType: file, props: {path: alarms.jsonl, fields: [room, temperature, smoke]}}
  topo:
    edges: {rooms: [fire], fire: [alarms]}
