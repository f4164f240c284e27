# Table in, filter, value map, table out, with the rejected rows in a text file.
#
#   sqlite3 orders.db < orders-tables.sql
#   runnel run orders.yaml
params:
  database: sqlite:orders.db
  rejected: rejected.txt
graph:
  nodes:
    orders: {type: source, nodeType: sql, props: {url: "${database}", datasource: orders}}
    valid: {type: operator, nodeType: filter, props: {expr: customer IS NOT NULL AND amount > 0}}
    status:
      type: operator
      nodeType: valuemap
      props: {field: status, map: {N: new, P: paid, S: shipped}, default: unknown}
    loaded: {type: sink, nodeType: sql, props: {url: "${database}", table: clean_orders, keyField: id}}
    rejected:
      type: sink
      nodeType: file
      props: {path: "${rejected}", fileType: csv, delimiter: ";", hasHeader: true, fields: [id, customer, amount, status]}
  topo:
    edges: {orders: [valid], valid: [[status], [rejected]], status: [loaded]}
