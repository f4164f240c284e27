CREATE STREAM demo () WITH (DATASOURCE="sensors/+", FORMAT="json")
