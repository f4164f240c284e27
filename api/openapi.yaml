openapi: 3.0.3
info:
  title: Runnel
  version: "1"
  description: eKuiper's REST API, with some additions. A body is read as JSON whatever its Content-Type.
security: [{}, {token: []}]

paths:
  /:
    get: &daemon
      summary: Describe the daemon
      responses: {"200": {description: The daemon, content: {application/json: {schema: {$ref: "#/components/schemas/Daemon"}}}}, default: &error {$ref: "#/components/responses/Error"}}
    post: *daemon
  /ping:
    get: {summary: Answer, responses: &empty {"200": {description: Done}, default: *error}}
  /health:
    get:
      summary: Say whether the engine makes progress, and what is wrong
      responses:
        "200": &health {description: 503 if the engine is stuck, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        "503": *health
        default: *error
  /overview:
    get:
      summary: List each rule's totals
      responses: {"200": {description: By id, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/RuleOverview"}}}}}, default: *error}
  /usage:
    get:
      summary: Say what the daemon uses of the machine
      responses: {"200": {description: The figures, content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}}, default: *error}
  /metrics:
    get: {summary: Give metrics for Prometheus, responses: &text {"200": {$ref: "#/components/responses/Text"}, default: *error}}
  /openapi.json:
    get: {summary: Give this document, responses: {"200": {description: The document, content: {application/json: {schema: {type: object}}}}, default: *error}}

  /streams:
    get:
      summary: List the streams
      responses: {"200": {description: Their names, content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}, default: *error}
    post:
      summary: Create a stream
      requestBody: &statement {required: true, content: {application/json: {schema: {type: object, required: [sql], properties: {sql: {type: string}}}}}}
      responses: &created {"201": {$ref: "#/components/responses/Text"}, default: *error}
  /streamdetails:
    get:
      summary: List the streams with their types and formats
      parameters: [&datasource {name: datasource, in: query, description: Also the DATASOURCE of each, schema: {type: boolean}}]
      responses: {"200": {description: By name, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/StreamDetails"}}}}}, default: *error}
  /streams/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      summary: Show a stream
      responses: {"200": {description: The stream, content: {application/json: {schema: {$ref: "#/components/schemas/Stream"}}}}, default: *error}
    put:
      summary: Create or replace a stream
      parameters: [&dryRun {name: dryRun, in: query, description: Only check, schema: {type: boolean}}]
      requestBody: *statement
      responses: *text
    delete:
      summary: Delete a stream
      parameters: [{name: force, in: query, description: Also if running rules read it, schema: {type: boolean}}]
      responses: *text
  /streams/{name}/schema:
    parameters: *name
    get:
      summary: Show a stream's columns
      responses:
        "200": {description: Null if it is schemaless, content: {application/json: {schema: {type: object, nullable: true, additionalProperties: {$ref: "#/components/schemas/Column"}}}}}
        default: *error
  /streams/{name}/tap:
    parameters: *name
    get:
      summary: Watch a stream's messages, whether or not a rule reads it
      description: &tapped >-
        The data of an event without a name is a TappedMessage. An event "missed" counts the messages that were passed over,
        and "end" says why no more will come.
      parameters: [&rate {name: rate, in: query, description: At most about so many events a second, schema: {type: integer, minimum: 1}}]
      responses: &events {"200": {description: Server-sent events, content: {text/event-stream: {schema: {type: string}}}}, default: *error}

  /tables:
    get:
      summary: List the tables
      parameters: [&kind {name: kind, in: query, schema: {type: string, enum: [scan, lookup]}}]
      responses: {"200": {description: Their names, content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}, default: *error}
    post:
      summary: Create a table
      requestBody: *statement
      responses: *created
  /tabledetails:
    get:
      summary: List the tables with their types and formats
      parameters: [*kind, *datasource]
      responses: {"200": {description: By name, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/StreamDetails"}}}}}, default: *error}
  /tables/{name}:
    parameters: *name
    get:
      summary: Show a table
      responses: {"200": {description: The table, content: {application/json: {schema: {$ref: "#/components/schemas/Stream"}}}}, default: *error}
    put: {summary: Create or replace a table, parameters: [*dryRun], requestBody: *statement, responses: *text}
    delete:
      summary: Delete a table
      parameters: [{name: force, in: query, description: Also if running rules read it, schema: {type: boolean}}]
      responses: *text
  /tables/{name}/schema:
    parameters: *name
    get:
      summary: Show a table's columns
      responses:
        "200": {description: Null if it is schemaless, content: {application/json: {schema: {type: object, nullable: true, additionalProperties: {$ref: "#/components/schemas/Column"}}}}}
        default: *error
  /tables/{name}/tap:
    parameters: *name
    get: {summary: Watch a scan table's messages, description: *tapped, parameters: [*rate], responses: *events}

  /rules:
    get:
      summary: List the rules
      responses: {"200": {description: By id, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/ListedRule"}}}}}, default: *error}
    post:
      summary: Create a rule
      requestBody: &rule {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
      responses: *created
  /rules/validate:
    post:
      summary: Check a rule, which needs no id and may have that of a stored one
      requestBody: *rule
      responses:
        "200": {description: It is valid, content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}}
        "422":
          description: What is wrong. It is JSON for a graph, and for any rule if the Accept header has application/json
          content: {text/plain: {schema: {type: string}}, application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        default: *error
  /rules/preview:
    post:
      summary: Run a statement, or a flow up to a node, on samples or live rows, and write nothing
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
      responses: {"200": {description: The node's rows, content: {application/json: {schema: {$ref: "#/components/schemas/Previewed"}}}}, default: *error}
  /flows:
    get:
      summary: List the stored flows
      responses: {"200": {description: Their names, content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}, default: *error}
    post:
      summary: Store a flow that has its name in it
      requestBody: &flow {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Flow"}}}}
      responses: *created
  /flows/{name}:
    parameters: *name
    get:
      summary: Show a flow
      responses: {"200": {description: With its secrets masked, content: {application/json: {schema: {$ref: "#/components/schemas/Flow"}}}}, default: *error}
    put: {summary: "Create or replace a flow, in all rules that use it or none", parameters: [*dryRun], requestBody: *flow, responses: *text}
    delete: {summary: Delete a flow that nothing uses, responses: *text}
  /models:
    get:
      summary: List the models of assets
      responses: {"200": {description: Their names, content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}, default: *error}
    post:
      summary: Create a model that has its name in it
      requestBody: &model {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
      responses: *created
  /models/{name}:
    parameters: *name
    get:
      summary: Show a model
      responses: {"200": {description: The model, content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}, default: *error}
    put: {summary: Create or replace a model and its tasks, parameters: [*dryRun], requestBody: *model, responses: *text}
    delete: {summary: Delete a model that has no assets, responses: *text}
  /models/{name}/status:
    parameters: *name
    get:
      summary: Count a model's assets, and give the status of its tasks
      responses: {"200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/ModelStatus"}}}}, default: *error}
  /assets:
    get:
      summary: List assets by id, with their latest values
      parameters:
        - {name: model, in: query, description: Only those of this model, schema: {type: string}}
        - {name: after, in: query, description: Only those whose id comes after this, schema: {type: string}}
        - {name: limit, in: query, description: At most so many, schema: {type: integer, minimum: 1}}
      responses: {"200": {description: The assets, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Asset"}}}}}, default: *error}
    post:
      summary: Create an asset that has its id in it
      requestBody: &asset {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}
      responses: *created
  /assets/{id}:
    parameters: &assetId [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      summary: Show an asset with its latest values
      responses: {"200": {description: The asset, content: {application/json: {schema: {$ref: "#/components/schemas/Asset"}}}}, default: *error}
    put: {summary: Create or replace an asset, parameters: [*dryRun], requestBody: *asset, responses: *text}
    delete: {summary: Delete an asset with its values, responses: *text}
  /assets/{id}/properties:
    parameters: *assetId
    post:
      summary: Set some properties, all or none, and so run the tasks bound to them
      description: The reply comes once the update is in the model's journal.
      parameters: [{name: time, in: query, description: "The time of the values in Unix milliseconds, if not now", schema: {type: integer, format: int64, minimum: 1}}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, description: The value of each property}}}}
      responses: *text
  /kettle/translate:
    post:
      summary: Translate a transformation of Kettle's into a rule, which is not stored. The query gives its parameters
      requestBody: {required: true, content: {application/xml: {schema: {type: string}}}}
      responses: {"200": {description: A rule with a graph, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}, default: *error}
  /rules/status/all:
    get:
      summary: Give each rule's state and last error
      responses: {"200": {description: By id, content: {application/json: {schema: {type: object, additionalProperties: {$ref: "#/components/schemas/BriefStatus"}}}}}, default: *error}
  /rules/{id}:
    parameters: &id [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      summary: Show a rule as it was written, with its secrets masked
      responses: {"200": {description: The rule, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}, default: *error}
    put: {summary: Create or replace a rule, requestBody: *rule, responses: *text}
    delete: {summary: Delete a rule with its state and backlog, responses: *text}
  /rules/{id}/start: {parameters: *id, post: {summary: Start a rule, responses: *text}}
  /rules/{id}/stop: {parameters: *id, post: {summary: Stop a rule, responses: *text}}
  /rules/{id}/restart: {parameters: *id, post: {summary: Restart a rule, responses: *text}}
  /rules/{id}/status: &status
    parameters: *id
    get:
      summary: Give a rule's status
      responses: {"200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}, default: *error}
  /v2/rules/{id}/status: *status
  /rules/{id}/topo:
    parameters: *id
    get:
      summary: Give a rule's nodes and edges
      responses: {"200": {description: The topology, content: {application/json: {schema: {$ref: "#/components/schemas/Topology"}}}}, default: *error}
  /rules/{id}/explain: {parameters: *id, get: {summary: Give a rule's plan as a JSON object a line, responses: *text}}
  /rules/{id}/schema:
    parameters: *id
    get:
      summary: List the columns of a rule's results
      responses: {"200": {description: By name, content: {application/json: {schema: {type: object, additionalProperties: {$ref: "#/components/schemas/OutputColumn"}}}}}, default: *error}
  /rules/{id}/tap:
    parameters: *id
    get:
      summary: Watch live rows
      description: An event "missed" counts those that were passed over, and "end" says that the rule was stopped or replaced.
      parameters: [{name: node, in: query, description: "A node of the topology, or the end of its name. By default the results", schema: {type: string}}, *rate]
      responses: *events
  /rules/{id}/steps:
    parameters: *id
    get:
      summary: Give the counts of each step and output of a rule
      responses: {"200": {description: The counts, content: {application/json: {schema: {$ref: "#/components/schemas/RuleSteps"}}}}, default: *error}
  /rules/{id}/files:
    parameters: *id
    get:
      summary: List the files that a rule's actions wrote and that still exist
      parameters: [{name: limit, in: query, description: At most so many, schema: {type: integer, minimum: 1, default: 200}}]
      responses: {"200": {description: Newest first, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/WrittenFile"}}}}}, default: *error}
  /rules/{id}/files/tail:
    parameters: *id
    get:
      summary: Give the last 64 KiB of such a file, from the start of a line. A compressed file is refused
      parameters: [{name: path, in: query, required: true, description: As the list has it, schema: {type: string}}]
      responses: *text

  /rules/{id}/tags:
    parameters: *id
    put:
      summary: Replace a rule's tags
      requestBody: &tags {required: true, content: {application/json: {schema: {type: object, required: [tags], properties: {tags: {$ref: "#/components/schemas/Names"}}}}}}
      responses: *empty
    patch: {summary: Add tags, requestBody: *tags, responses: *empty}
    delete: {summary: Remove tags, requestBody: *tags, responses: *empty}
  /rules/tags/match:
    get:
      summary: List the rules that have all of some tags
      requestBody: *tags
      responses:
        "200": {description: The rules, content: {application/json: {schema: {type: object, additionalProperties: false, properties: {rules: {$ref: "#/components/schemas/Names"}}}}}}
        default: *error
  /rules/bulkstart:
    post:
      summary: Start the rules that have all of some tags
      requestBody: *tags
      responses: &bulk {"200": {description: For each rule, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/BulkOutcome"}}}}}, default: *error}
  /rules/bulkstop: {post: {summary: Stop the rules that have all of some tags, requestBody: *tags, responses: *bulk}}

  /ruleset/export:
    post:
      summary: Export streams, tables and rules
      parameters: &secrets [{name: secrets, in: query, description: Give secrets and not their masks, schema: {type: boolean}}]
      responses: &export {"200": {description: JSON in the shape of Export, content: {application/octet-stream: {schema: {type: string, format: binary}}}}, default: *error}
  /ruleset/import:
    post:
      summary: Import a ruleset, whole or not at all
      description: If items are at fault, the error's message is JSON in the shape of Export, with the reason for each.
      parameters: [*dryRun]
      requestBody: &import {required: true, content: {application/json: {schema: {type: object, properties: {content: {type: string}, file: {type: string, example: "file:///tmp/export.json"}}}}}}
      responses: *text
  /data/export:
    get: {summary: Export everything, parameters: *secrets, responses: *export}
    post:
      summary: Export some rules with what they need
      parameters: *secrets
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}
      responses: *export
  /data/import:
    post:
      summary: Import a data export, whole or not at all, and delete what it lacks
      description: If items are at fault, the error's message is JSON in the shape of Export, with the reason for each.
      parameters: [*dryRun, {name: partial, in: query, description: Delete nothing, schema: {type: boolean}}]
      requestBody: *import
      responses: {"200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Imported"}}}}, default: *error}
  /data/import/status:
    get:
      summary: Give the faults of the last import
      responses: {"200": {description: The reason for each item, content: {application/json: {schema: {$ref: "#/components/schemas/Export"}}}}, default: *error}

  /ruletest:
    post:
      summary: Prepare a trial run of a statement
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Trial"}}}}
      responses:
        "200": {description: Where its results will be, content: {application/json: {schema: {type: object, required: [id, port], properties: {id: {type: string}, port: {type: integer}}}}}}
        default: *error
  /ruletest/{id}/start: {parameters: *id, post: {summary: Start a trial run, responses: *text}}
  /ruletest/{id}: {parameters: *id, delete: {summary: End a trial run, responses: *text}}
  /test/{id}: {parameters: *id, get: {summary: Watch a trial run's results. An event "lost" tells of a row that failed, responses: *events}}

  /metadata/sources:
    get:
      summary: Describe the types of source
      responses: &connectors {"200": {description: By name, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Connector"}}}}}, default: *error}
  /metadata/sources/{type}:
    parameters: [&type {name: type, in: path, required: true, schema: {type: string}}]
    get:
      summary: Describe a type of source
      responses: &connector {"200": {description: The type, content: {application/json: {schema: {$ref: "#/components/schemas/Connector"}}}}, default: *error}
  /metadata/sinks: {get: {summary: Describe the types of action, responses: *connectors}}
  /metadata/sinks/{type}: {parameters: [*type], get: {summary: Describe a type of action, responses: *connector}}
  /metadata/sinks/{type}/targets:
    parameters: [*type]
    post:
      summary: Name the files that an action would write now, and touch none
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TargetQuery"}}}}
      responses: {"200": {description: None for a type that writes no files, content: {application/json: {schema: {$ref: "#/components/schemas/Targets"}}}}, default: *error}
  /metadata/nodes:
    get:
      summary: Describe the properties that no connector or operator declares
      description: >-
        "source" is what any source node takes beside its connector's settings, "input" and "output" are the ends of a stored flow,
        "stream" has the options of CREATE STREAM and CREATE TABLE under the names that a Stream shows (confKey is CONF_KEY), and "rule" has a rule's options.
        The asset ends are among the sources and the sinks.
      responses: *connectors
  /metadata/operators: {get: {summary: Describe the operators of flows, responses: *connectors}}
  /metadata/connections: {get: {summary: Describe the types of named connection, responses: *connectors}}
  /metadata/functions:
    get:
      summary: Describe the functions
      responses: {"200": {description: By family, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/FunctionFamily"}}}}}, default: *error}
  /metadata/sources/yaml/{type}:
    parameters: [*type]
    get:
      summary: List the confKeys of a type of source
      responses: {"200": {description: By key, content: {application/json: {schema: {type: object, additionalProperties: {$ref: "#/components/schemas/Properties"}}}}}, default: *error}
  /metadata/sources/{type}/confKeys/{key}:
    parameters: [*type, {name: key, in: path, required: true, schema: {type: string}}]
    put:
      summary: Create or replace a confKey
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Properties"}}}}
      responses: *empty
    delete: {summary: Delete a confKey, responses: *empty}
  /connections:
    get:
      summary: List the named connections
      parameters: [{name: forceAll, in: query, description: Also the streams' own, schema: {type: boolean}}]
      responses: {"200": {description: By id, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Connection"}}}}}, default: *error}
    post:
      summary: Create a named connection
      requestBody: &connection {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Connection"}}}}
      responses: *created
  /connections/{id}:
    parameters: *id
    get:
      summary: Show a connection
      responses: {"200": {description: The connection, content: {application/json: {schema: {$ref: "#/components/schemas/Connection"}}}}, default: *error}
    put: {summary: Replace a connection that is not in use, requestBody: *connection, responses: *text}
    delete: {summary: Delete a connection that is not in use, responses: *text}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the daemon has a token}
  responses:
    Text: {description: Text for people, content: {text/plain: {schema: {type: string}}}}
    Error:
      description: The request was refused, and nothing was changed
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Refusal"}
  schemas:
    Names: {type: array, items: &string {type: string}}
    Properties: {type: object, additionalProperties: true}
    Refusal:
      type: object
      additionalProperties: false
      required: [error, message]
      properties:
        error: {type: integer}
        message: *string
        nodes: {type: object, additionalProperties: *string, description: What is wrong with each node of a graph. The empty name is the whole}
        at: {$ref: "#/components/schemas/Place"}
        action: {type: integer, description: "Which of the rule's actions is at fault, from 0"}
        items: {type: array, description: What is wrong with each item of an import, items: {$ref: "#/components/schemas/ItemFault"}}
    Place:
      type: object
      description: Where the fault is in the rule's sql or the stream's statement. Lines and columns start at 1, and all count Unicode code points.
      additionalProperties: false
      required: [line, column, length]
      properties: {line: {type: integer}, column: {type: integer}, length: {type: integer, description: 0 at the end of the text}}
    ItemFault:
      type: object
      additionalProperties: false
      required: [kind, name, reason]
      properties:
        kind: {type: string, description: "As that of an ItemChange, or a section of the export that Runnel does not have"}
        name: *string
        reason: *string
    ItemChange:
      type: object
      additionalProperties: false
      required: [kind, name, change]
      properties:
        kind: {type: string, enum: [stream, table, rule, confKey, connection, flow, model, asset]}
        name: {type: string, description: That of a confKey or a connection starts with its type and a slash}
        change: {type: string, enum: [create, replace, delete, unchanged]}
    Graph:
      type: object
      required: [nodes, topo]
      properties:
        nodes:
          type: object
          additionalProperties:
            type: object
            properties: {type: *string, nodeType: *string, props: {$ref: "#/components/schemas/Properties"}, errorTo: *string, ui: {description: An editor's own}}
        topo:
          type: object
          properties:
            sources: {type: array, nullable: true, items: *string}
            edges:
              type: object
              additionalProperties: {type: array, items: {oneOf: [*string, {$ref: "#/components/schemas/Names"}]}, description: "Names, or a list of those for each output"}
        ui: {description: An editor's own}
    PropertyType: {type: string, enum: [STRING, INTEGER, DOUBLE, OBJECT]}
    Model:
      type: object
      properties:
        name: {type: string}
        description: {type: string}
        properties:
          type: object
          additionalProperties:
            type: object
            required: [type]
            properties: {type: {$ref: "#/components/schemas/PropertyType"}, unit: {type: string}, description: {type: string}}
        tasks:
          type: object
          additionalProperties:
            type: object
            required: [flow, inputs, outputs]
            properties:
              flow: {type: string}
              params: {type: object, description: The values of the flow's parameters}
              inputs: {type: object, description: The property for the param of each asset input, additionalProperties: {type: string}}
              outputs: {type: object, description: The property for the param of each asset output, additionalProperties: {type: string}}
              options: {type: object, description: Those of a rule}
    ModelStatus:
      type: object
      required: [assets, tasks]
      properties:
        assets: {type: integer}
        tasks:
          type: object
          additionalProperties:
            type: object
            required: [rule, status, message, lag, outputs, errors, lastError, lastErrorTime]
            properties:
              rule: {type: string, description: "The id under which /rules/{id} has its status, topo, explain and tap"}
              status: {type: string}
              message: {type: string, description: What is wrong now}
              lag: {type: integer, description: The updates that wait for it}
              outputs: {type: integer, description: The values that it has set}
              errors: {type: integer, description: The rows that it has dropped}
              lastError: {type: string}
              lastErrorTime: {type: integer, format: int64}
    Asset:
      type: object
      required: [model]
      properties:
        id: {type: string}
        model: {type: string}
        description: {type: string}
        properties:
          type: object
          readOnly: true
          additionalProperties:
            type: object
            required: [type, value, time]
            properties:
              type: {$ref: "#/components/schemas/PropertyType"}
              unit: {type: string}
              value: {nullable: true, description: Null until it has been set}
              time: {type: integer, format: int64, nullable: true, description: In Unix milliseconds}
    Flow:
      type: object
      required: [graph]
      properties:
        name: *string
        description: *string
        params: {type: object, additionalProperties: true, description: "The default of each, or null if it must be given"}
        graph: {$ref: "#/components/schemas/Graph"}
    Preview:
      type: object
      description: It has either sql, or graph and node.
      properties:
        id: {type: string, description: "A stored rule, whose secrets stand in for the masks of sources that are at the same server"}
        sql: *string
        graph: {$ref: "#/components/schemas/Graph"}
        node: *string
        output: {type: integer, description: "Which of the node's, from 0"}
        errors: {type: boolean, description: The rows that the node fails on}
        options: {$ref: "#/components/schemas/Properties"}
        samples: {type: object, additionalProperties: {type: array, items: {}}, description: "Rows by source node, or for sql by stream. Without any the rows are live"}
        limit: {type: integer}
        timeout: {description: Milliseconds or a time such as 5s}
    Previewed:
      type: object
      additionalProperties: false
      required: [rows, failures]
      properties:
        rows: {type: array, items: {$ref: "#/components/schemas/Properties"}}
        failures: {type: array, items: {type: object, required: [place, error], properties: {place: *string, error: *string}}}
    State: {type: string, enum: [running, stopped, stopped by error]}
    Daemon:
      type: object
      additionalProperties: false
      required: [version, os, arch, upTimeSeconds, cpuUsage]
      properties: {version: *string, os: *string, arch: *string, upTimeSeconds: &integer {type: integer}, cpuUsage: *string, memoryUsed: *string, memoryTotal: *string}
    Health:
      type: object
      additionalProperties: false
      required: [status, problems]
      properties: {status: {type: string, enum: [ok, degraded, stuck]}, problems: {$ref: "#/components/schemas/Names"}}
    Usage:
      type: object
      description: A figure that the system does not give, or that has no meaning here, is left out.
      additionalProperties: false
      required: [version, upTimeSeconds, cpuSeconds, dataBytes, fileRoots]
      properties:
        version: *string
        upTimeSeconds: *integer
        cpuSeconds: {type: number, description: Since the start}
        memoryBytes: {type: integer, format: int64, description: "The daemon's own resident memory (RssAnon), on Linux"}
        memoryTotalBytes: {type: integer, format: int64, description: "The machine's, on Linux"}
        dataBytes: {type: integer, format: int64, description: What the journals and outboxes hold}
        diskBudgetBytes: {type: integer, format: int64, description: The most that they may hold}
        diskFreeBytes: {type: integer, format: int64, description: On the data directory's file system}
        diskTotalBytes: {type: integer, format: int64}
        fileRoots: {type: array, items: *string, description: The folders beneath which files may be read and written}
        broker: {type: string, description: "The URL of the default MQTT broker, without credentials"}
    RuleOverview:
      type: object
      additionalProperties: false
      required: [id, kind, name, tags, status, in, out, lag, backlog, dropped, stateBytes]
      properties:
        id: *string
        kind: {type: string, enum: [sql, flow, task]}
        name: {type: string, description: The id if it has none}
        tags: {$ref: "#/components/schemas/Names"}
        status: &state {$ref: "#/components/schemas/State"}
        message: *string
        in: {type: integer, description: Messages since the rule started}
        out: {type: integer, description: Items that its actions have delivered}
        lag: {type: integer, description: Messages that wait in the journals}
        backlog: {type: integer, description: Items that wait for their targets}
        dropped: *integer
        stateBytes: *integer
        lastError: *string
        lastErrorTime: {type: integer, format: int64, description: "In Unix milliseconds, if there is a lastError"}
    RuleSteps:
      type: object
      additionalProperties: false
      required: [status, message, lag, drops, steps]
      properties:
        status: *state
        message: {type: string, description: "What is wrong now, or why it stopped"}
        lag: {type: integer, description: Messages that wait in the journals}
        drops: {type: array, description: The reasons for which it has dropped something, items: {$ref: "#/components/schemas/Drop"}}
        steps: {type: array, description: In the order that rows pass them. Empty if it has not run since the daemon started, items: {$ref: "#/components/schemas/Step"}}
    Drop:
      type: object
      additionalProperties: false
      required: [reason, count, example, time]
      properties:
        reason: {type: string, enum: [undecodable, too_large, expression, action, late, timestamp, state_limit, refused, outbox_full, damaged, abandoned]}
        count: *integer
        example: {type: string, description: The last}
        time: {type: integer, format: int64, description: "Of the last, in Unix milliseconds"}
    Step:
      type: object
      additionalProperties: false
      required: [id, name, kind, in, out, outputs, failed, lastError, lastErrorTime, waiting, stateBytes, next]
      properties:
        id: {type: string, description: What a tap takes as its node}
        name: {type: string, description: In a flow the name of the node}
        kind: {type: string, enum: [source, op, sink]}
        in: *integer
        out: *integer
        outputs: {type: array, items: *integer, description: "The rows that left by each output, in the order of the graph's edges. Empty for a sink"}
        failed: {type: integer, description: "The rows that it failed on, which go to errorTo if it has one"}
        lastError: {type: string, description: Empty if there was none}
        lastErrorTime: {type: integer, format: int64, description: "In Unix milliseconds, or 0"}
        waiting: {type: integer, description: "The rows that it holds back, or a sink's backlog"}
        stateBytes: *integer
        link: {type: string, enum: [connected, connecting, disconnected], description: Of a source or a sink}
        problem: {type: string, description: Why it is disconnected}
        next: {type: array, items: *string, description: The ids of the steps that it feeds}
    TappedMessage:
      type: object
      additionalProperties: false
      required: [topic, time, size, payload]
      properties:
        topic: {type: string, description: Empty if the source has none}
        time: {type: integer, format: int64, description: "When it arrived, in Unix milliseconds"}
        size: {type: integer, description: The bytes of the whole payload}
        payload: {type: string, description: "Its first 16 KiB, with U+FFFD for what is not UTF-8"}
        rows: {type: array, items: {$ref: "#/components/schemas/Properties"}, description: What it decodes to. Absent if it does not}
        error: {type: string, description: Why it does not decode}
    WrittenFile:
      type: object
      additionalProperties: false
      required: [action, path, size, modified, open]
      properties:
        action: {type: string, description: "The name of the sink's Step, such as file_0"}
        path: *string
        size: {type: integer, format: int64}
        modified: {type: integer, format: int64, description: In Unix milliseconds}
        open: {type: boolean, description: The action still adds to it}
    TargetQuery:
      type: object
      required: [props]
      properties:
        props: {$ref: "#/components/schemas/Properties"}
        rows: {type: array, items: {$ref: "#/components/schemas/Properties"}, description: What the path's template is filled from}
        rule: {type: string, description: "The id of the rule, on which no name depends"}
    Targets:
      type: object
      additionalProperties: false
      required: [targets]
      properties:
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
    Target:
      type: object
      additionalProperties: false
      required: [path, note]
      properties: {path: *string, note: {type: string, description: When the file has this name}}
    StreamDetails: {type: object, additionalProperties: false, required: [name, type, format], properties: {name: *string, type: *string, format: *string, datasource: *string}}
    Stream:
      type: object
      additionalProperties: false
      required: [Name, StreamFields, Options, StreamType, Statement]
      properties:
        Name: *string
        StreamFields: {type: array, nullable: true, items: {type: object, required: [Name, FieldType], properties: {Name: *string, FieldType: {description: A name or an object}}}}
        Options: &properties {$ref: "#/components/schemas/Properties"}
        StreamType: *integer
        Statement: *string
    Column:
      type: object
      required: [type]
      properties:
        type: *string
        index: *integer
        items: {$ref: "#/components/schemas/Column"}
        properties: {type: object, additionalProperties: {$ref: "#/components/schemas/Column"}}
    OutputColumn: {type: object, additionalProperties: false, required: [hasIndex, index], properties: {hasIndex: &boolean {type: boolean}, index: *integer}}
    Rule:
      type: object
      properties:
        id: *string
        name: *string
        version: *string
        tags: &tagList {type: array, nullable: true, items: *string}
        sql: *string
        graph: {$ref: "#/components/schemas/Graph"}
        actions: {type: array, description: Each has a type of action and its properties, items: {type: object, additionalProperties: *properties}}
        options: *properties
        triggered: *boolean
        temp: *boolean
    ListedRule:
      type: object
      additionalProperties: false
      required: [id, name, status, tags, trace, version]
      properties: {id: *string, name: *string, status: *state, message: *string, tags: *tagList, trace: *boolean, version: *string}
    Validation: {type: object, additionalProperties: false, required: [sources, valid], properties: {sources: {$ref: "#/components/schemas/Names"}, valid: *boolean}}
    Status:
      type: object
      description: The other keys are metrics of its nodes, and dropped_<reason>_total and _example.
      additionalProperties: {oneOf: [*integer, *string]}
      required: [status, message, lastStartTimestamp, lastStopTimestamp, nextStartTimestamp]
      properties: {status: *state, message: *string, lag: *integer, lastStartTimestamp: *integer, lastStopTimestamp: *integer, nextStartTimestamp: *integer}
    BriefStatus:
      type: object
      additionalProperties: false
      required: [status, last_exception, exceptions_total]
      properties: {status: *state, message: *string, last_exception: *string, exceptions_total: *integer}
    Topology:
      type: object
      additionalProperties: false
      required: [sources, edges]
      properties: {sources: {$ref: "#/components/schemas/Names"}, edges: {type: object, additionalProperties: {$ref: "#/components/schemas/Names"}}}
    BulkOutcome: {type: object, additionalProperties: false, required: [ruleId, success], properties: {ruleId: *string, success: *boolean, error: *string}}
    Export:
      type: object
      description: Sections such as streams, rules and sourceConfig, each with names and texts.
      additionalProperties: {type: object, additionalProperties: *string}
    Imported:
      type: object
      additionalProperties: false
      required: [ErrorMsg, ConfigResponse, changes]
      properties:
        ErrorMsg: *string
        ConfigResponse: {$ref: "#/components/schemas/Export"}
        notes: {$ref: "#/components/schemas/Names"}
        changes: {type: array, description: "What was done to each item, or in a dry run would be", items: {$ref: "#/components/schemas/ItemChange"}}
    Trial:
      type: object
      required: [sql]
      properties:
        id: *string
        sql: *string
        options: *properties
        sinkProps: *properties
        mockSource:
          type: object
          description: Rows that stand in for each stream. A stream without them is read live.
          additionalProperties:
            type: object
            properties: {data: {type: array, items: *properties}, interval: {type: integer, description: Milliseconds}, loop: *boolean}
    Connection:
      type: object
      additionalProperties: false
      required: [id, typ, props]
      properties:
        id: *string
        typ: *string
        props: {type: object, nullable: true, additionalProperties: true}
        isNamed: *boolean
        status: {type: string, enum: [connected, connecting, disconnected]}
        err: *string
        refCount: *integer
    Connector:
      type: object
      additionalProperties: false
      required: [name, about, properties]
      properties:
        name: *string
        about: *string
        shelf: {type: string, description: "Where an editor has an operator: transform or advanced"}
        blocking: {type: boolean, description: An operator that must see a whole window or input first}
        outputs: {type: array, items: *string, description: "The labels of an operator's outputs, if it has several that are fixed"}
        outputsFrom: {type: string, description: "The list property that has an output for each item. One more, the last, is for the other rows"}
        dataSource: {type: string, description: What DATASOURCE is to a source}
        meta: {type: array, items: *string, description: The names that a source adds to those that meta() takes}
        lookup: {type: boolean, description: A source can be a lookup table}
        properties: &declared {type: array, items: {$ref: "#/components/schemas/Property"}}
        ignored: {type: array, items: *string, description: Names that are accepted and mean nothing}
        refused: {type: array, items: *string, description: Names that must be unset}
    Property:
      type: object
      additionalProperties: false
      required: [name, type, doc]
      properties:
        name: *string
        type: &propertyType {type: string, enum: [text, integer, number, boolean, duration, size, list, object, any]}
        items: *propertyType
        doc: *string
        syntax: {type: string, enum: [sql, template, column], description: "A text, or each in a list or an object, is an SQL expression, a Go template or a column's name"}
        group: {type: string, description: A heading for properties that several connectors share}
        default: {description: "Absent where it is empty, 0 or false"}
        choices: {type: array, items: *string}
        required: *boolean
        secret: {type: boolean, description: Replies show a mask in its place}
        properties: *declared
    FunctionFamily:
      type: object
      additionalProperties: false
      required: [name, functions]
      properties:
        name: *string
        functions:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, signature, doc, args, example, gives]
            properties:
              name: *string
              aliases: {type: array, items: *string}
              signature: *string
              doc: *string
              aggregate: *boolean
              example: *string
              gives: {type: string, description: The example's result as JSON}
              args:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [name, type]
                  properties:
                    name: *string
                    type: {type: string, enum: [any, number, integer, text, boolean, list, object, datetime]}
                    optional: *boolean
                    repeats: *boolean
                    literal: *boolean
