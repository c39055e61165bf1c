openapi: 3.0.3
info:
  title: Rollbook
  version: '1'
  description: Shared memory for teams of AI agents.
paths:
  /api/v1/agents:
    get:
      operationId: getAgentList
      description: List the tenant's agents, disabled ones too.
      summary: List the tenant's agents, disabled ones too
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - agents
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AgentPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postAgentList
      description: By default it writes in `/agent/<name>` and `/shared`, and on every
        entity type.
      summary: Create an agent and its first key
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewAgentInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewAgentOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/agents/{name}:
    get:
      operationId: getAgentDetail
      description: Read an agent, with its grants and keys.
      summary: Read an agent, with its grants and keys
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - agents
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AgentOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchAgentDetail
      description: Change an agent. A list of grants replaces the one before.
      summary: Change an agent. A list of grants replaces the one before
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AgentChangeInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AgentOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteAgentDetail
      description: Disable an agent. Its keys stop working, and history keeps its
        name.
      summary: Disable an agent. Its keys stop working, and history keeps its name
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - agents
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/agents/{name}/keys:
    post:
      operationId: postAgentKeys
      description: Give an agent another key.
      summary: Give an agent another key
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewKeyInputRequest'
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewKeyOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/agents/{name}/keys/{id}:
    delete:
      operationId: deleteAgentKey
      description: Revoke a key.
      summary: Revoke a key
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - agents
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/agents/{name}/keys/{id}/rotate:
    post:
      operationId: postAgentKeyRotation
      description: Replace a key with one that lives as long.
      summary: Replace a key with one that lives as long
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - agents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RotationInputRequest'
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewKeyOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/analysis:
    get:
      operationId: getAnalysisBacklog
      description: Count the memories that you may read whose analysis waits or has
        failed.
      summary: Count the memories that you may read whose analysis waits or has failed
      tags:
      - analysis
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BacklogOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/analysis/retry:
    post:
      operationId: postAnalysisRetry
      description: Try the failed analyses again.
      summary: Try the failed analyses again
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - analysis
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RetryOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/archive-rules:
    get:
      operationId: getRuleList
      description: List the rules that archive old memories.
      summary: List the rules that archive old memories
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - archive-rules
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RulePage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postRuleList
      description: Add an archiving rule. It applies at once, and from then on.
      summary: Add an archiving rule. It applies at once, and from then on
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - archive-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RuleInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RuleOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/archive-rules/{id}:
    get:
      operationId: getRuleDetail
      description: Read an archiving rule.
      summary: Read an archiving rule
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - archive-rules
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RuleOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchRuleDetail
      description: Change or pause an archiving rule.
      summary: Change or pause an archiving rule
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - archive-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RuleChangeInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RuleOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteRuleDetail
      description: Delete an archiving rule. What it has archived stays archived.
      summary: Delete an archiving rule. What it has archived stays archived
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - archive-rules
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/archive-rules/preview:
    post:
      operationId: postRulePreview
      description: Count what a rule would archive now.
      summary: Count what a rule would archive now
      tags:
      - archive-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RuleInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RulePreviewOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/audit:
    get:
      operationId: getEventList
      description: List changes and refusals, newest first.
      summary: List changes and refusals, newest first
      parameters:
      - in: query
        name: action
        schema:
          type: string
          minLength: 1
        description: Such as `memory.created`, or `memory` for all of that kind.
      - in: query
        name: actor
        schema:
          type: string
          minLength: 1
        description: An agent's name, a member's email address, or `system`.
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: outcome
        schema:
          enum:
          - ok
          - denied
          type: string
          x-spec-enum-id: b475eaff61320763
          minLength: 1
      - in: query
        name: request_id
        schema:
          type: string
          minLength: 1
      - in: query
        name: since
        schema:
          type: string
          format: date-time
      - in: query
        name: target
        schema:
          type: string
          minLength: 1
        description: An item's id.
      - in: query
        name: until
        schema:
          type: string
          format: date-time
      tags:
      - audit
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/audit/verify:
    get:
      operationId: getVerification
      description: Check that no event was changed, removed or inserted.
      summary: Check that no event was changed, removed or inserted
      parameters:
      - in: query
        name: head
        schema:
          type: string
          minLength: 1
        description: A `head` that you saved earlier. The chain must still hold it.
      tags:
      - audit
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VerdictOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/collections:
    get:
      operationId: getCollectionList
      description: List the collections that you may read.
      summary: List the collections that you may read
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - collections
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CollectionPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postCollectionList
      description: Create a collection.
      summary: Create a collection
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - collections
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CollectionInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CollectionOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/collections/{name}:
    get:
      operationId: getCollectionDetail
      description: Read a collection.
      summary: Read a collection
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - collections
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CollectionOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchCollectionDetail
      description: Rename a collection, change who reads it, or give it another embedder.
      summary: Rename a collection, change who reads it, or give it another embedder
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - collections
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CollectionChangeInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CollectionOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteCollectionDetail
      description: Delete a collection for good, with its documents and the grants
        on it.
      summary: Delete a collection for good, with its documents and the grants on
        it
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - collections
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/collections/{name}/documents:
    get:
      operationId: getDocumentList
      description: List a collection's documents, by title.
      summary: List a collection's documents, by title
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: status
        schema:
          enum:
          - queued
          - processing
          - ready
          - failed
          type: string
          x-spec-enum-id: 3507aabc7bd3dced
          minLength: 1
      tags:
      - collections
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postDocumentList
      description: Read the document until its `status` is `ready` or `failed`. The
        same content again changes nothing.
      summary: Add a file, a text or a URL, or a new version of one
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - collections
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DocumentInputRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/DocumentInputRequest'
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/collections/{name}/sites:
    get:
      operationId: getSiteList
      description: List a collection's sites.
      summary: List a collection's sites
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - collections
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SitePage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postSiteList
      description: Keep the pages of a help centre as documents.
      summary: Keep the pages of a help centre as documents
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - collections
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SiteInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SiteOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/context:
    post:
      operationId: postContextView
      description: Build one prompt block from entities, a session, memories and knowledge,
        within a budget of tokens.
      summary: Build one prompt block from entities, a session, memories and knowledge,
        within a budget of tokens
      tags:
      - context
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ContextInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ContextOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/context/settings:
    get:
      operationId: getContextSettings
      description: Read the tenant's tokenizer, and list the choices.
      summary: Read the tenant's tokenizer, and list the choices
      tags:
      - context
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ContextSettingsOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    put:
      operationId: putContextSettings
      description: Choose the tenant's tokenizer.
      summary: Choose the tenant's tokenizer
      tags:
      - context
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ContextSettingsInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ContextSettingsOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}:
    get:
      operationId: getDocumentDetail
      description: Read a document's state.
      summary: Read a document's state
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchDocumentDetail
      description: Give a document another title.
      summary: Give a document another title
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - documents
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DocumentChangeInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteDocumentDetail
      description: Delete a document for good, with all its versions and originals.
      summary: Delete a document for good, with all its versions and originals
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}/chunks:
    get:
      operationId: getDocumentChunks
      description: List a document's chunks in reading order.
      summary: List a document's chunks in reading order
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: version
        schema:
          type: integer
          minimum: 1
        description: For admins. The default is the version that is served.
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ChunkPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}/file:
    get:
      operationId: getDocumentFile
      description: Download the original, as an attachment.
      summary: Download the original, as an attachment
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: version
        schema:
          type: integer
          minimum: 1
        description: For admins. The default is the version that is served.
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            '*/*':
              schema:
                type: string
                format: binary
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}/history:
    get:
      operationId: getDocumentHistory
      description: List a document's versions, oldest first.
      summary: List a document's versions, oldest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentVersionPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}/replace:
    post:
      operationId: postDocumentReplace
      description: Upload a new version of a document. A title that came from a file's
        name follows the new name.
      summary: Upload a new version of a document. A title that came from a file's
        name follows the new name
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - documents
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ReplacementInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}/reread:
    post:
      operationId: postDocumentReread
      description: Read a document's stored original again, as a new version.
      summary: Read a document's stored original again, as a new version
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/documents/{id}/retry:
    post:
      operationId: postDocumentRetry
      description: Read a failed document again, or fetch a URL again, as a new version.
      summary: Read a failed document again, or fetch a URL again, as a new version
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - documents
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities:
    get:
      operationId: getEntityList
      description: List records, newest first unless sorted otherwise.
      summary: List records, newest first unless sorted otherwise
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: filter
        schema:
          type: object
          additionalProperties: {}
        description: As in a search, written as JSON.
      - in: query
        name: include_archived
        schema:
          type: boolean
          default: false
      - in: query
        name: language
        schema:
          type: string
          minLength: 1
        description: Whose alphabet sorts names, such as `vi` or `zh`. The default
          is `Accept-Language`.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: owner
        schema:
          type: string
          minLength: 1
      - in: query
        name: search
        schema:
          type: string
          minLength: 1
        description: Only records whose name or values hold each of these words.
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: Last changed at or after this time.
      - in: query
        name: sort
        schema:
          type: string
          minLength: 1
          default: -created_at
        description: name, key, created_at, updated_at or a field; `-` reverses it.
      - in: query
        name: type
        schema:
          type: string
          minLength: 1
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postEntityList
      description: Its owner is the type's default owner, or else you.
      summary: Create a record
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewEntityInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{id}:
    get:
      operationId: entities_retrieve_by_id
      description: Read a record by its id, as webhooks and the audit trail give it.
        One that was merged gives its survivor.
      summary: Read a record by its id, as webhooks and the audit trail give it. One
        that was merged gives its survivor
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}:
    get:
      operationId: getEntityDetail
      description: Read a record, now or as it was. A merged record's key leads to
        its survivor.
      summary: Read a record, now or as it was. A merged record's key leads to its
        survivor
      parameters:
      - in: query
        name: as_of
        schema:
          type: string
          format: date-time
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    put:
      operationId: putEntityDetail
      description: Attributes merge as in a PATCH, and the same owners may write.
        A new record needs a `name`.
      summary: Create the record with this key, or change it if it exists
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UpdateInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchEntityDetail
      description: Anyone else gets 403 `not_owner`, and may propose the change instead.
      summary: Change a record that you own
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UpdateInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/distinct:
    post:
      operationId: postEntityDistinct
      description: Say that two records are not duplicates, so that they are no longer
        suggested.
      summary: Say that two records are not duplicates, so that they are no longer
        suggested
      parameters:
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DistinctInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/duplicates:
    get:
      operationId: getEntityDuplicates
      description: Suggest records that may be the same as this one.
      summary: Suggest records that may be the same as this one
      parameters:
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DuplicatesOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/export:
    get:
      operationId: getPersonExport
      description: Export one person's record, history, memories, conversations and
        proposals, without anyone else's data.
      summary: Export one person's record, history, memories, conversations and proposals,
        without anyone else's data
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - zip
          - json
          type: string
          x-spec-enum-id: 664654cbf4759c4f
          default: zip
          minLength: 1
        description: The zip has index.html and data.json.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/zip:
              schema:
                type: string
                format: binary
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/history:
    get:
      operationId: getEntityHistory
      description: List a record's versions, oldest first. A merged record keeps its
        own.
      summary: List a record's versions, oldest first. A merged record keeps its own
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityVersionPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/merge:
    post:
      operationId: postEntityMerge
      description: The survivor keeps its values and gains the missing ones. You need
        the right to write both.
      summary: Merge this record into another, and get the survivor
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MergeInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/proposals:
    post:
      operationId: postEntityProposals
      description: Repeating a proposal of yours that still waits answers 200 with
        that one.
      summary: Propose a change to a record's owner
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EditInputRequest'
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/related:
    get:
      operationId: getEntityRelated
      description: A record comes once for each field that relates the two.
      summary: List the records that this one refers to, and those that refer to it
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RelatedPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/revert:
    post:
      operationId: postEntityRevert
      description: Reverting a merged record parts it from its survivor.
      summary: Bring back an earlier version, as a new one
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RevertInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RevertedOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/{type}/{key}/transfer:
    post:
      operationId: postEntityTransfer
      description: Hand a record to another owner.
      summary: Hand a record to another owner
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: key
        schema:
          type: string
        required: true
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TransferInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/duplicates:
    get:
      operationId: getTypeDuplicates
      description: Suggest pairs of records that may be the same.
      summary: Suggest pairs of records that may be the same
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: type
        schema:
          type: string
          minLength: 1
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DuplicatesOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/export:
    get:
      operationId: getEntityExport
      description: Download a type's records.
      summary: Download a type's records
      parameters:
      - in: query
        name: filter
        schema:
          type: object
          additionalProperties: {}
        description: As in a search, written as JSON.
      - in: query
        name: format
        schema:
          enum:
          - csv
          - tsv
          - json
          - xlsx
          type: string
          x-spec-enum-id: 8179cd6774e81138
          default: csv
          minLength: 1
      - in: query
        name: include_archived
        schema:
          type: boolean
          default: false
      - in: query
        name: language
        schema:
          type: string
          minLength: 1
        description: Whose alphabet sorts names, such as `vi` or `zh`. The default
          is `Accept-Language`.
      - in: query
        name: owner
        schema:
          type: string
          minLength: 1
      - in: query
        name: search
        schema:
          type: string
          minLength: 1
        description: Only records whose name or values hold each of these words.
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: Last changed at or after this time.
      - in: query
        name: sort
        schema:
          type: string
          minLength: 1
          default: created_at
        description: As in a list.
      - in: query
        name: type
        schema:
          type: string
          minLength: 1
        required: true
      tags:
      - entities
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
                format: binary
            text/tab-separated-values:
              schema:
                type: string
                format: binary
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
                format: binary
            application/json:
              schema:
                type: array
                items:
                  type: object
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/import:
    post:
      operationId: postEntityImport
      description: |-
        The job's result counts the rows `created`, `updated`, `unchanged` and `proposed`, and lists their `changes`.
        Rows that `failed` are not written, and are in `errors`. The `unsure` among them are also in `questions`.
      summary: Import a table of records
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - entities
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/EntityImportInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/search:
    post:
      operationId: postEntitySearch
      description: Exact matches come first. Without a query, the most recently changed
        records do.
      summary: Find records by name, alias, value and meaning
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EntitySearchInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntitySearchOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entities/transfer:
    post:
      operationId: postEntityTransferAll
      description: Move all of one owner's records to another.
      summary: Move all of one owner's records to another
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - entities
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TransferAllInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferredOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entity-types:
    get:
      operationId: getEntityTypeList
      description: List the types that you may read.
      summary: List the types that you may read
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - entity-types
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityTypePage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/entity-types/{type}:
    get:
      operationId: getEntityTypeDetail
      description: Read a type.
      summary: Read a type
      parameters:
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entity-types
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityTypeOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    put:
      operationId: putEntityTypeDetail
      description: A change that would lose stored values gets 409, with the `count`
        of records in the way.
      summary: Define a type, or replace its definition
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entity-types
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EntityTypeInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EntityTypeOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteEntityTypeDetail
      description: Delete a type that has no records.
      summary: Delete a type that has no records
      parameters:
      - in: path
        name: type
        schema:
          type: string
        required: true
      tags:
      - entity-types
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/erasures:
    post:
      operationId: postErasureList
      description: Delete for good, with all history and copies. The job's result
        has `erased` and `mentions`.
      summary: Delete for good, with all history and copies. The job's result has
        `erased` and `mentions`
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - erasures
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ErasureInputRequest'
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/erasures/{id}/review:
    get:
      operationId: getErasureReview
      description: List what an erasure or its preview leaves for review, with the
        words in place.
      summary: List what an erasure or its preview leaves for review, with the words
        in place
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - erasures
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReviewRowPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postErasureReview
      description: Decide on listed items. Once the job is done, the erasure's result
        counts them in `review`.
      summary: Decide on listed items. Once the job is done, the erasure's result
        counts them in `review`
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - erasures
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReviewInputRequest'
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/jobs/{id}:
    get:
      operationId: getJobDetail
      description: Read the state of a job that you started.
      summary: Read the state of a job that you started
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - jobs
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/keys:
    post:
      operationId: postNarrowedKeys
      description: Mint yourself a short-lived, narrower key, to pin one conversation
        to one customer.
      summary: Mint yourself a short-lived, narrower key, to pin one conversation
        to one customer
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - keys
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NarrowingInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NarrowedKeyOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/keys/{id}:
    delete:
      operationId: deleteNarrowedKeyDetail
      description: End a narrowed key early, with those that were minted with it.
      summary: End a narrowed key early, with those that were minted with it
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - keys
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/knowledge/reread:
    post:
      operationId: postKnowledgeReread
      description: Read every stored original again, or those of one collection. The
        job ends once they are all queued.
      summary: Read every stored original again, or those of one collection. The job
        ends once they are all queued
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RereadInputRequest'
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/knowledge/search:
    post:
      operationId: postKnowledgeSearch
      description: Find the passages that answer a question, with their citations.
      summary: Find the passages that answer a question, with their citations
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KnowledgeSearchInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KnowledgeSearchOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/masking:
    get:
      operationId: getMaskingPolicy
      description: Read which kinds of secret the tenant masks.
      summary: Read which kinds of secret the tenant masks
      tags:
      - masking
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MaskingOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    put:
      operationId: putMaskingPolicy
      description: If a request held some, its answer has `masked`, a list of `{field,
        kind, count}`, and the header `X-Masked`.
      summary: Choose the secrets to mask before anything is stored, embedded or sent
        to a model
      tags:
      - masking
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MaskingInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MaskingOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/me:
    get:
      operationId: getMe
      description: Read who this key is, and what it may do.
      summary: Read who this key is, and what it may do
      tags:
      - me
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MeOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories:
    get:
      operationId: getMemoryList
      description: List memories, newest first by `observed_at`.
      summary: List memories, newest first by `observed_at`
      parameters:
      - in: query
        name: author
        schema:
          type: string
          minLength: 1
      - in: query
        name: category
        schema:
          type: string
          minLength: 1
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: entity
        schema:
          type: string
          minLength: 1
        description: A record, as `type/key`.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: This scope and all below it.
      - in: query
        name: status
        schema:
          enum:
          - active
          - superseded
          - archived
          - forgotten
          type: string
          x-spec-enum-id: 3dc0ce4014bdffba
          default: active
          minLength: 1
      tags:
      - memories
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemoryPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postMemoryList
      description: Repeating an active memory confirms it, and answers 200 with that
        one.
      summary: Remember something
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DraftInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RememberedOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RememberedOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/{id}:
    get:
      operationId: getMemoryDetail
      description: Read a memory.
      summary: Read a memory
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - memories
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemoryOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchMemoryDetail
      description: Change a memory. Each field given replaces the old value, in a
        new version.
      summary: Change a memory. Each field given replaces the old value, in a new
        version
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FieldsInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemoryOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteMemoryDetail
      description: Forget a memory. Its scope's writers can restore it.
      summary: Forget a memory. Its scope's writers can restore it
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - memories
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/{id}/history:
    get:
      operationId: getMemoryHistory
      description: List a memory's versions, oldest first.
      summary: List a memory's versions, oldest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - memories
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemoryVersionPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/{id}/outdated:
    post:
      operationId: postMemoryOutdated
      description: Confirm or reject the guess that a later memory outdates this one.
      summary: Confirm or reject the guess that a later memory outdates this one
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OutdatedInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemoryOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/{id}/restore:
    post:
      operationId: postMemoryRestore
      description: Bring back a forgotten memory, or an earlier version of one.
      summary: Bring back a forgotten memory, or an earlier version of one
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RestoreInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemoryOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/batch:
    post:
      operationId: postMemoryBatch
      description: Remember many things, all or nothing.
      summary: Remember many things, all or nothing
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/extract:
    post:
      operationId: postMemoryExtract
      description: Split a text into standalone facts, and store them if asked to.
      summary: Split a text into standalone facts, and store them if asked to
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExtractInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExtractOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/forget:
    post:
      operationId: postMemoryForget
      description: Forget the memories that meet every criterion given.
      summary: Forget the memories that meet every criterion given
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ForgetInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForgetOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/memories/recall:
    post:
      operationId: postMemoryRecall
      description: Recall the memories that best answer a query.
      summary: Recall the memories that best answer a query
      tags:
      - memories
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RecallInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecallOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/pairs:
    get:
      operationId: getPairList
      description: List likely duplicates and conflicts, the latest first.
      summary: List likely duplicates and conflicts, the latest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: kind
        schema:
          enum:
          - duplicate
          - conflict
          type: string
          x-spec-enum-id: 51607da359e9ae0e
          minLength: 1
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
      - in: query
        name: settled
        schema:
          type: boolean
          default: false
      tags:
      - pairs
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PairPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/pairs/{id}/settle:
    post:
      operationId: postPairSettle
      description: Keep both memories of a pair, keep one, or merge them.
      summary: Keep both memories of a pair, keep one, or merge them
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - pairs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SettleInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PairOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/proposals:
    get:
      operationId: getProposalList
      description: List proposals, newest first.
      summary: List proposals, newest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: entity
        schema:
          type: string
          minLength: 1
        description: As `type/key`.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: owner
        schema:
          type: string
          minLength: 1
        description: Who decides.
      - in: query
        name: proposer
        schema:
          type: string
          minLength: 1
      - in: query
        name: status
        schema:
          enum:
          - pending
          - accepted
          - rejected
          - withdrawn
          type: string
          x-spec-enum-id: 17cb91598afb9cf1
          minLength: 1
      tags:
      - proposals
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/proposals/{id}:
    get:
      operationId: getProposalDetail
      description: Read a proposal.
      summary: Read a proposal
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - proposals
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/proposals/{id}/accept:
    post:
      operationId: postProposalAccept
      description: Accept a proposal, as its owner or an admin.
      summary: Accept a proposal, as its owner or an admin
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - proposals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AcceptInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/proposals/{id}/reject:
    post:
      operationId: postProposalReject
      description: Reject a proposal, as its owner or an admin.
      summary: Reject a proposal, as its owner or an admin
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - proposals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReasonInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/proposals/{id}/withdraw:
    post:
      operationId: postProposalWithdraw
      description: Take back a proposal of yours.
      summary: Take back a proposal of yours
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - proposals
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReasonInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProposalOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/providers:
    get:
      operationId: getProviderList
      description: List the tenant's providers, and say which models are in use.
      summary: List the tenant's providers, and say which models are in use
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - providers
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProvidersOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/providers/{name}:
    get:
      operationId: getProviderDetail
      description: Read a provider. Its key is never returned.
      summary: Read a provider. Its key is never returned
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - providers
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    put:
      operationId: putProviderDetail
      description: Add or replace a provider. If that changes an embedder in use,
        a job embeds its records again.
      summary: Add or replace a provider. If that changes an embedder in use, a job
        embeds its records again
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - providers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProviderInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedProviderOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteProviderDetail
      description: Delete a provider and its key. The embedder that is next in line
        takes over its records.
      summary: Delete a provider and its key. The embedder that is next in line takes
        over its records
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - providers
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/providers/{name}/test:
    post:
      operationId: postProviderTest
      description: Make one small call to a provider. If that fails, the answer is
        still 200, with `ok` false.
      summary: Make one small call to a provider. If that fails, the answer is still
        200, with `ok` false
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - providers
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/receipts:
    get:
      operationId: getReceiptList
      description: List reads and what each one served, newest first.
      summary: List reads and what each one served, newest first
      parameters:
      - in: query
        name: actor
        schema:
          type: string
          minLength: 1
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: item
        schema:
          type: string
          minLength: 1
        description: Only the reads that served the item with this id, or a document's
          chunks.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: session
        schema:
          type: string
          minLength: 1
        description: A session's id, or its `ses_…` uid.
      - in: query
        name: since
        schema:
          type: string
          format: date-time
      - in: query
        name: until
        schema:
          type: string
          format: date-time
      tags:
      - receipts
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReceiptPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/receipts/{id}:
    get:
      operationId: getReceiptDetail
      description: Read what one read served, as it was then.
      summary: Read what one read served, as it was then
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - receipts
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WholeReceiptOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/scopes:
    get:
      operationId: getScopeTree
      description: Read the tree of scopes, with counts.
      summary: Read the tree of scopes, with counts
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: depth
        schema:
          type: integer
          minimum: 0
          default: 3
        description: How many levels of children to show.
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          maximum: 500
        description: Pages the children of `path`, and leaves large branches below
          closed.
      - in: query
        name: path
        schema:
          type: string
          minLength: 1
          default: /
      - in: query
        name: q
        schema:
          type: string
          minLength: 1
        description: Only the scopes whose path holds this, whatever its case and
          accents.
      tags:
      - scopes
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BranchOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions:
    get:
      operationId: getSessionList
      description: List live sessions, the last written first.
      summary: List live sessions, the last written first
      parameters:
      - in: query
        name: closed
        schema:
          type: boolean
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: This scope and all below it. The default is your home scope;
          `/` is all.
      tags:
      - sessions
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions/{id}:
    get:
      operationId: getSessionDetail
      description: Read a session, with its latest turns as a transcript.
      summary: Read a session, with its latest turns as a transcript
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: last
        schema:
          type: integer
          default: 10
          minimum: 1
          maximum: 500
        description: How many turns the transcript has.
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionDetailOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchSessionDetail
      description: Setting variables, or what is kept, creates a session that does
        not exist.
      summary: Set a session's variables, and renew its life
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SessionInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionDetailOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteSessionDetail
      description: Delete a session and its messages for good. Memories promoted from
        it stay.
      summary: Delete a session and its messages for good. Memories promoted from
        it stay
      parameters:
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions/{id}/close:
    post:
      operationId: postSessionClose
      description: Close a session. A job turns what is worth keeping into memories,
        once.
      summary: Close a session. A job turns what is worth keeping into memories, once
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: header
        name: If-Match
        schema:
          type: string
        description: The ETag that you last read. If it is stale, the answer is 412.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeepInputRequest'
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '412':
          $ref: '#/components/responses/Problem412'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions/{id}/history:
    get:
      operationId: getSessionHistory
      description: List the versions of a session's variables and summary, oldest
        first.
      summary: List the versions of a session's variables and summary, oldest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionVersionPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions/{id}/messages:
    get:
      operationId: getMessageList
      description: '`next` leads to the ones before them.'
      summary: List a session's latest messages, oldest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MessagePage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postMessageList
      description: Add messages to a session. The first write creates it.
      summary: Add messages to a session. The first write creates it
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AppendInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AppendOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
            ETag:
              $ref: '#/components/headers/ETag'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions/{id}/messages/last:
    delete:
      operationId: deleteLastMessage
      description: Remove a session's last message, and answer with it.
      summary: Remove a session's last message, and answer with it
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MessageOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sessions/{id}/recall:
    post:
      operationId: postMessageRecall
      description: Recall the messages of a session that best answer a query.
      summary: Recall the messages of a session that best answer a query
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: scope
        schema:
          type: string
          minLength: 1
        description: The session's scope. The default is your home scope.
      tags:
      - sessions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MessageRecallInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MessageRecallOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sites/{id}:
    get:
      operationId: getSiteDetail
      description: Read a site's state.
      summary: Read a site's state
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - sites
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SiteOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteSiteDetail
      description: Delete a site for good, with its documents.
      summary: Delete a site for good, with its documents
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - sites
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/sites/{id}/refresh:
    post:
      operationId: postSiteRefresh
      description: Fetch a site's pages again now.
      summary: Fetch a site's pages again now
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - sites
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SiteOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/store/batch:
    post:
      operationId: postStoreBatch
      description: The last put of a key wins. Under an `Idempotency-Key` the puts
        are applied once, and the reads made again.
      summary: Read, search, list and write items. The reads come first, and then
        all of the puts or none
      tags:
      - store
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StoreBatchInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoreBatchOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/store/items:
    get:
      operationId: getStoreItems
      description: Read an item.
      summary: Read an item
      parameters:
      - in: query
        name: key
        schema:
          type: string
        required: true
      - in: query
        name: namespace
        schema:
          type: string
        description: The labels, joined by dots.
        required: true
      - in: query
        name: refresh_ttl
        schema:
          type: boolean
          default: true
          nullable: true
      - in: query
        name: root
        schema:
          type: string
          minLength: 1
          default: /
          nullable: true
        description: The scope that namespaces start from.
      tags:
      - store
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoreItemOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    put:
      operationId: putStoreItems
      description: Store a JSON value under a namespace and a key.
      summary: Store a JSON value under a namespace and a key
      tags:
      - store
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PutInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteStoreItems
      description: Forget an item, if it is there. The body is JSON with its `namespace`
        and `key`.
      summary: Forget an item, if it is there. The body is JSON with its `namespace`
        and `key`
      tags:
      - store
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AddressInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/store/items/search:
    post:
      operationId: postStoreSearch
      description: 'Find items below a namespace: the best matches of a query, or
        without one the latest written.'
      summary: 'Find items below a namespace: the best matches of a query, or without
        one the latest written'
      tags:
      - store
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SearchInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundItemsOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/store/namespaces:
    post:
      operationId: postStoreNamespaces
      description: List the namespaces that hold items, sorted.
      summary: List the namespaces that hold items, sorted
      tags:
      - store
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NamespacesInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NamespacesOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/turns:
    post:
      operationId: postTurnList
      description: What either side says is remembered at once, and comes back in
        that record's later conversations.
      summary: Add a turn to a conversation, and get the context for the reply
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - turns
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TurnInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TurnOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/undo:
    post:
      operationId: postUndoView
      description: Take back what one agent, source or request did. The job's result
        has `reverted` and `conflicts`.
      summary: Take back what one agent, source or request did. The job's result has
        `reverted` and `conflicts`
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - undo
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UndoInputRequest'
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/usage:
    get:
      operationId: getUsageDetail
      description: Read a month's tokens by agent, purpose and model.
      summary: Read a month's tokens by agent, purpose and model
      parameters:
      - in: query
        name: month
        schema:
          type: string
          minLength: 1
        description: Such as `2026-03`. The default is this month, in UTC.
      tags:
      - usage
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UsageOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/usage/cap:
    put:
      operationId: putUsageCap
      description: Set the monthly cap. Reaching it pauses analysis, and nothing else.
      summary: Set the monthly cap. Reaching it pauses analysis, and nothing else
      tags:
      - usage
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CapInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UsageOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/webhooks:
    get:
      operationId: getWebhookList
      description: List the tenant's webhooks.
      summary: List the tenant's webhooks
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    post:
      operationId: postWebhookList
      description: Have events from now on sent to a URL.
      summary: Have events from now on sent to a URL
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewWebhookInputRequest'
        required: true
      security:
      - ApiKey: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookSecretOutput'
          description: Created
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/webhooks/{id}:
    get:
      operationId: getWebhookDetail
      description: Read a webhook.
      summary: Read a webhook
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    patch:
      operationId: patchWebhookDetail
      description: Change a webhook, or switch it off or on.
      summary: Change a webhook, or switch it off or on
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WebhookChangeInputRequest'
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
    delete:
      operationId: deleteWebhookDetail
      description: Delete a webhook, with its log.
      summary: Delete a webhook, with its log
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '204':
          description: No Content
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/webhooks/{id}/deliveries:
    get:
      operationId: getDeliveryList
      description: List a webhook's deliveries, newest first.
      summary: List a webhook's deliveries, newest first
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          minLength: 1
        description: Taken from the `next` link of the page before.
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
      - in: query
        name: status
        schema:
          enum:
          - pending
          - delivered
          - failed
          type: string
          x-spec-enum-id: 4ce8bb8797754367
          minLength: 1
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeliveryPage'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/webhooks/{id}/deliveries/{delivery}/resend:
    post:
      operationId: postDeliveryResend
      description: Send a delivery again, under the same id.
      summary: Send a delivery again, under the same id
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: delivery
        schema:
          type: string
        required: true
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeliveryOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/webhooks/{id}/rotate:
    post:
      operationId: postWebhookRotation
      description: Sign with a new secret from now on.
      summary: Sign with a new secret from now on
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookSecretOutput'
          description: OK
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
  /api/v1/webhooks/{id}/test:
    post:
      operationId: postWebhookTest
      description: Send a message of the type `webhook.test`.
      summary: Send a message of the type `webhook.test`
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Repeating a request with the same key replays its first answer.
      - in: path
        name: id
        schema:
          type: string
        required: true
      tags:
      - webhooks
      security:
      - ApiKey: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeliveryOutput'
          description: Accepted
          headers:
            X-Request-Id:
              $ref: '#/components/headers/X-Request-Id'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '410':
          $ref: '#/components/responses/Problem410'
        '413':
          $ref: '#/components/responses/Problem413'
        '415':
          $ref: '#/components/responses/Problem415'
        '429':
          $ref: '#/components/responses/Problem429'
        '500':
          $ref: '#/components/responses/Problem500'
        '503':
          $ref: '#/components/responses/Problem503'
components:
  schemas:
    AcceptInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        force:
          type: boolean
          default: false
          description: Accept it although a field that it sets has changed since.
      additionalProperties: false
    AddressInputRequest:
      type: object
      properties:
        root:
          type: string
          minLength: 1
          default: /
          description: The scope that namespaces start from.
          nullable: true
        namespace:
          type: array
          items:
            type: string
          maxItems: 1000
        key:
          type: string
      required:
      - key
      - namespace
      additionalProperties: false
    AgentChangeInputRequest:
      type: object
      properties:
        description:
          type: string
          maxLength: 2000
        admin:
          type: boolean
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/ScopeGrantDataRequest'
          description: The first writable one is the home scope.
          maxItems: 1000
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantDataRequest'
          maxItems: 1000
        collections:
          type: array
          items:
            type: string
            minLength: 1
          description: Names, beside the shared collections.
          maxItems: 1000
        disabled:
          type: boolean
      additionalProperties: false
    AgentOutput:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        description:
          type: string
        admin:
          type: boolean
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/ScopeGrantData'
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantData'
        collections:
          type: array
          items:
            type: string
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: A sentence for each grant that has no effect.
        disabled:
          type: boolean
        keys:
          type: array
          items:
            $ref: '#/components/schemas/KeyOutput'
        version:
          type: integer
        created_at:
          type: string
          format: date-time
      required:
      - admin
      - collections
      - created_at
      - description
      - disabled
      - entity_types
      - id
      - keys
      - name
      - scopes
      - version
      - warnings
    AgentPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/AgentOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    AppendInputRequest:
      type: object
      properties:
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
          description: What becomes memories when it is closed. A new session keeps
            the user's `statements`.
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The records that it is about, such as `customer/acme`.
          maxItems: 1000
        keep_on_expiry:
          type: boolean
          description: Whether expiry keeps the same. Turns are then kept as they
            come.
        ttl_seconds:
          type: integer
          maximum: 31536000
          minimum: 1
          description: How long the session lives after each write, from now on. A
            new one has 24 hours.
        messages:
          type: array
          items:
            $ref: '#/components/schemas/MessageInputRequest'
          maxItems: 1000
          minItems: 1
      required:
      - messages
      additionalProperties: false
    AppendOutput:
      type: object
      properties:
        id:
          type: string
        uid:
          type: string
          description: Its id in audit events and on receipts.
        scope:
          type: string
        entities:
          type: array
          items:
            type: string
        author:
          type: string
          description: Who made the first write.
        variables:
          type: object
          additionalProperties: {}
        summary:
          type: string
          nullable: true
        message_count:
          type: integer
        closed:
          type: boolean
        closed_at:
          type: string
          format: date-time
          nullable: true
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
        keep_on_expiry:
          type: boolean
        promotion:
          enum:
          - none
          - pending
          - done
          - failed
          type: string
          x-spec-enum-id: 0289a0b83074fb7b
        ttl_seconds:
          type: integer
        expires_at:
          type: string
          format: date-time
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
          description: Its last write.
        version:
          type: integer
        results:
          type: array
          items:
            $ref: '#/components/schemas/MessageOutput'
          description: The messages that were added.
      required:
      - author
      - closed
      - closed_at
      - created_at
      - entities
      - expires_at
      - id
      - keep
      - keep_on_expiry
      - message_count
      - promotion
      - results
      - scope
      - ttl_seconds
      - uid
      - updated_at
      - variables
      - version
    AsServedOutput:
      type: object
      properties:
        kind:
          type: string
        id:
          type: string
        version:
          type: integer
        status:
          enum:
          - available
          - private
          - expired
          - erased
          - removed
          type: string
          x-spec-enum-id: afe457228e2a55e1
        content:
          type: string
          nullable: true
          description: As it was then. Null unless its `status` is `available`.
        state:
          type: object
          additionalProperties: {}
          description: Its other fields, as they were then.
        current_version:
          type: integer
          nullable: true
      required:
      - content
      - current_version
      - id
      - kind
      - state
      - status
      - version
    BacklogOutput:
      type: object
      properties:
        pending:
          type: integer
        failed:
          type: integer
        has_model:
          type: boolean
        paused:
          type: boolean
          description: The monthly cap on tokens is reached.
      required:
      - failed
      - has_model
      - paused
      - pending
    BatchInputRequest:
      type: object
      properties:
        memories:
          type: array
          items:
            $ref: '#/components/schemas/DraftInputRequest'
          maxItems: 1000
          minItems: 1
      required:
      - memories
      additionalProperties: false
    BatchOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/RememberedOutput'
      required:
      - results
    BranchOutput:
      type: object
      properties:
        path:
          type: string
        count:
          type: integer
          description: Active memories here and below.
        categories:
          type: array
          items:
            type: string
        oldest:
          type: string
          format: date-time
          nullable: true
        newest:
          type: string
          format: date-time
          nullable: true
        child_count:
          type: integer
          description: 'With `limit`: its children, shown or not.'
        children:
          type: array
          items:
            $ref: '#/components/schemas/BranchOutput'
          readOnly: true
        next:
          type: string
          format: uri
          description: The next page of the children of `path`, if there is one.
      required:
      - categories
      - children
      - count
      - newest
      - oldest
      - path
    CapInputRequest:
      type: object
      properties:
        monthly_tokens:
          type: integer
          nullable: true
          description: Chat tokens, in and out. Null lifts the cap.
      required:
      - monthly_tokens
      additionalProperties: false
    CapOutput:
      type: object
      properties:
        monthly_tokens:
          type: integer
        used:
          type: integer
        set_by:
          enum:
          - tenant
          - operator
          type: string
          x-spec-enum-id: db412bb4ea502ae9
        reached:
          type: boolean
      required:
      - monthly_tokens
      - reached
      - set_by
      - used
    ChunkOutput:
      type: object
      properties:
        id:
          type: string
        content:
          type: string
        page:
          type: integer
          nullable: true
          description: From 1.
        locator:
          type: string
          nullable: true
          description: A heading, a slide, or a sheet and row.
        ocr:
          type: boolean
          description: Whether it was read from a picture, and so may hold misread
            letters.
      required:
      - content
      - id
      - ocr
      - page
    ChunkPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ChunkOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    CitedDocumentOutput:
      type: object
      properties:
        id:
          type: string
        title:
          type: string
        version:
          type: integer
      required:
      - id
      - title
      - version
    CollectionChangeInputRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          description: Agents' grants follow a rename.
        shared:
          type: boolean
          description: Whether every agent reads it, as by default, or only those
            granted it.
        embedder:
          type: string
          nullable: true
          description: The name of an embedding provider. The default is the tenant's
            embedder.
      additionalProperties: false
    CollectionInputRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        shared:
          type: boolean
          description: Whether every agent reads it, as by default, or only those
            granted it.
        embedder:
          type: string
          nullable: true
          description: The name of an embedding provider. The default is the tenant's
            embedder.
      required:
      - name
      additionalProperties: false
    CollectionOutput:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        shared:
          type: boolean
        embedder:
          type: string
          nullable: true
        documents:
          type: integer
        version:
          type: integer
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - documents
      - id
      - name
      - shared
      - version
    CollectionPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/CollectionOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    ContextInputRequest:
      type: object
      properties:
        max_tokens:
          type: integer
          maximum: 1000000
          minimum: 1
          default: 2000
        tokenizer:
          type: string
          minLength: 1
          description: One of `GET /context/settings`. The default is the tenant's.
        min_relevance:
          type: number
          format: double
          maximum: 1
          minimum: 0
          description: For memories, earlier turns and knowledge. By default it is
            0 for memories, and 0.35 for the rest.
        scopes:
          type: array
          items:
            type: string
            minLength: 1
          description: For memories. The default is all that you may read.
          maxItems: 1000
        collections:
          type: array
          items:
            type: string
            minLength: 1
          description: For knowledge. The default is all that you may read.
          maxItems: 1000
        query:
          type: string
          minLength: 1
          description: What the agent is about to answer.
        as_of:
          type: string
          format: date-time
          description: Gives the memories, records and turns as they stood at this
            time.
        session:
          type: string
          minLength: 1
          description: Adds its summary, its turns and its entities.
        session_scope:
          type: string
          minLength: 1
          description: The default is your home scope.
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The records that it is about, such as `customer/acme`.
          maxItems: 1000
      required:
      - query
      additionalProperties: false
    ContextItemOutput:
      type: object
      properties:
        kind:
          type: string
          description: '`entity`, `message`, `memory` or `chunk`.'
        id:
          type: string
        version:
          type: integer
        cut:
          type: boolean
          description: Whether the text holds only its beginning.
      required:
      - cut
      - id
      - kind
      - version
    ContextOutput:
      type: object
      properties:
        text:
          type: string
        tokens:
          type: integer
          description: By the tokenizer chosen. Real ones stay under the default count.
        items:
          type: array
          items:
            $ref: '#/components/schemas/ContextItemOutput'
          description: What the text holds, in its order.
        left_out:
          type: integer
          description: How many items were found but had no room.
        receipt:
          type: string
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
      required:
      - items
      - left_out
      - notices
      - receipt
      - text
      - tokens
    ContextSettingsInputRequest:
      type: object
      properties:
        tokenizer:
          type: string
          minLength: 1
          description: Counts the tokens of every context whose request names none.
      required:
      - tokenizer
      additionalProperties: false
    ContextSettingsOutput:
      type: object
      properties:
        tokenizer:
          type: string
        tokenizers:
          type: array
          items:
            type: string
          description: The names that this server knows.
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
      required:
      - notices
      - tokenizer
      - tokenizers
    DeliveryOutput:
      type: object
      properties:
        id:
          type: string
          description: Also its `webhook-id` header.
        payload:
          type: object
          additionalProperties: {}
        status:
          enum:
          - pending
          - delivered
          - failed
          type: string
          x-spec-enum-id: 4ce8bb8797754367
        tries:
          type: integer
        queued_at:
          type: string
          format: date-time
        tried_at:
          type: string
          format: date-time
          nullable: true
        next_try_at:
          type: string
          format: date-time
          nullable: true
        http_status:
          type: integer
          nullable: true
        error:
          type: string
          nullable: true
      required:
      - http_status
      - id
      - next_try_at
      - payload
      - queued_at
      - status
      - tried_at
      - tries
    DeliveryPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/DeliveryOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    DifferenceOutput:
      type: object
      properties:
        path:
          type: string
        before:
          nullable: true
        after:
          nullable: true
      required:
      - after
      - before
      - path
    DistinctInputRequest:
      type: object
      properties:
        other:
          type: string
          minLength: 1
          description: As `type/key`.
      required:
      - other
      additionalProperties: false
    DocumentChangeInputRequest:
      type: object
      properties:
        title:
          type: string
          minLength: 1
      required:
      - title
      additionalProperties: false
    DocumentInputRequest:
      type: object
      properties:
        file:
          type: string
          format: binary
          description: In a multipart form.
        text:
          type: string
          minLength: 1
          description: Plain text or Markdown. It needs a `title`.
        url:
          type: string
          minLength: 1
          description: A web page, of which the main text is kept, or a file.
        title:
          type: string
          minLength: 1
          description: The same title again makes a new version. The default is the
            file's name.
        encoding:
          type: string
          minLength: 1
          description: Of a text file, such as `windows-1258`. The default is to detect
            it.
      additionalProperties: false
    DocumentOutput:
      type: object
      properties:
        id:
          type: string
        collection:
          type: string
        title:
          type: string
        version:
          type: integer
          description: The last upload, which `status` is about.
        served_version:
          type: integer
          nullable: true
          description: The version that searches find.
        status:
          enum:
          - queued
          - processing
          - ready
          - failed
          type: string
          x-spec-enum-id: 3507aabc7bd3dced
        progress:
          type: number
          format: double
          description: From 0 to 1.
        ocr_progress:
          allOf:
          - $ref: '#/components/schemas/OcrProgressOutput'
          nullable: true
          description: While a scan is read.
        warnings:
          type: array
          items:
            type: string
        error:
          allOf:
          - $ref: '#/components/schemas/FailureOutput'
          nullable: true
        chunks:
          type: integer
          default: 0
        size:
          type: integer
          description: In bytes.
        url:
          type: string
          nullable: true
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      required:
      - collection
      - created_at
      - error
      - id
      - ocr_progress
      - progress
      - served_version
      - size
      - status
      - title
      - updated_at
      - version
      - warnings
    DocumentPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/DocumentOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    DocumentVersionOutput:
      type: object
      properties:
        version:
          type: integer
        action:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
          description: Who wrote this version.
        proposer:
          type: string
          nullable: true
          description: Whose proposal it was written for.
        changed:
          type: array
          items:
            type: string
        reason:
          type: string
          nullable: true
        derived_from:
          type: array
          items:
            type: string
        request_id:
          type: string
        status:
          enum:
          - queued
          - processing
          - ready
          - failed
          - skipped
          type: string
          x-spec-enum-id: fcc6201d3f7a4922
        file_name:
          type: string
          nullable: true
        url:
          type: string
          nullable: true
        size:
          type: integer
        sha256:
          type: string
          nullable: true
        chunks:
          type: integer
        warnings:
          type: array
          items:
            type: string
        error:
          allOf:
          - $ref: '#/components/schemas/FailureOutput'
          nullable: true
      required:
      - action
      - actor
      - at
      - changed
      - chunks
      - derived_from
      - error
      - proposer
      - request_id
      - size
      - status
      - version
      - warnings
    DocumentVersionPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/DocumentVersionOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    DraftInputRequest:
      type: object
      properties:
        content:
          type: string
          minLength: 1
        scope:
          type: string
          minLength: 1
        categories:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 100
        importance:
          type: number
          format: double
          maximum: 1
          minimum: 0
        metadata:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
          description: Where it came from, such as a ticket or a URL.
        private:
          type: boolean
          description: Only its author reads it, and tenant admins in the dashboard.
        observed_at:
          type: string
          format: date-time
          description: When it was said or true. The default is now.
        expires_at:
          type: string
          format: date-time
          nullable: true
        thread:
          type: string
          nullable: true
          description: Groups the turns of one conversation within a scope, in the
            order written.
        speaker:
          type: string
          nullable: true
        fact:
          type: string
          nullable: true
          description: A name such as `plan`. Of the memories that share it, only
            the latest is active.
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The records that it is about, as `type/key`.
          maxItems: 100
        root:
          type: string
          minLength: 1
          description: Where it lands without a `scope`. The default is your home
            scope.
        supersedes:
          type: array
          items:
            type: string
            minLength: 1
          description: The ids of the memories that this one replaces.
          maxItems: 1000
      required:
      - content
      additionalProperties: false
    DuplicateOutput:
      type: object
      properties:
        first:
          type: string
          description: The older of the two.
        second:
          type: string
        reason:
          enum:
          - email
          - phone
          - name
          - spelling
          - values
          type: string
          x-spec-enum-id: 188f35260e961253
      required:
      - first
      - reason
      - second
    DuplicatesOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/DuplicateOutput'
      required:
      - results
    EditInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        name:
          type: string
          minLength: 1
        aliases:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 1000
        attributes:
          type: object
          additionalProperties: {}
          description: Merged into the record's own; null clears a field.
        source:
          type: string
          nullable: true
          description: Where it came from, such as a ticket or a URL.
          maxLength: 2000
        append:
          type: object
          additionalProperties: {}
          description: '`{field: [values]}` to add to lists, or to `aliases`.'
        remove:
          type: object
          additionalProperties: {}
          description: '`{field: [values]}` to take out of them.'
        archived:
          type: boolean
      additionalProperties: false
    EntityFieldInputRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        type:
          enum:
          - text
          - number
          - money
          - boolean
          - date
          - datetime
          - email
          - phone
          - url
          - choice
          - reference
          type: string
          x-spec-enum-id: e7a059299d8be420
        many:
          type: boolean
          default: false
        required:
          type: boolean
          default: false
        unique:
          type: boolean
          default: false
        choices:
          type: array
          items:
            type: string
            minLength: 1
          nullable: true
          maxItems: 1000
        target:
          type: string
          nullable: true
          minLength: 1
          description: The type that a reference leads to; any, by default.
        owner:
          type: string
          nullable: true
          minLength: 1
          description: Who alone writes this field, on every record.
        description:
          type: string
          description: What it holds, in the words that people use.
        renamed_from:
          type: string
          minLength: 1
          description: Its present name. Its values and their provenance go along.
        renamed_choices:
          type: object
          additionalProperties:
            type: string
            minLength: 1
          description: From present names to new ones.
      required:
      - name
      - type
      additionalProperties: false
    EntityFieldOutput:
      type: object
      properties:
        name:
          type: string
        type:
          enum:
          - text
          - number
          - money
          - boolean
          - date
          - datetime
          - email
          - phone
          - url
          - choice
          - reference
          type: string
          x-spec-enum-id: e7a059299d8be420
        many:
          type: boolean
          default: false
        required:
          type: boolean
          default: false
        unique:
          type: boolean
          default: false
        choices:
          type: array
          items:
            type: string
          nullable: true
        target:
          type: string
          nullable: true
          description: The type that a reference leads to; any, by default.
        owner:
          type: string
          nullable: true
          description: Who alone writes this field, on every record.
        description:
          type: string
          description: What it holds, in the words that people use.
      required:
      - name
      - type
    EntityHitOutput:
      type: object
      properties:
        id:
          type: string
        type:
          type: string
        key:
          type: string
        name:
          type: string
        aliases:
          type: array
          items:
            type: string
        attributes:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
          description: The source that it was created from.
        owner:
          type: string
        version:
          type: integer
        archived:
          type: boolean
        provenance:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/ProvenanceOutput'
          description: By field, and for `name` and `aliases`.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        matched:
          enum:
          - name
          - alias
          - key
          - value
          - prefix
          - text
          - filter
          type: string
          x-spec-enum-id: 36093698f5d57c8f
        score:
          type: number
          format: double
          description: Relative to the best hit.
        relevance:
          type: number
          format: double
          description: From 0 to 1, and comparable between searches.
      required:
      - aliases
      - archived
      - attributes
      - created_at
      - id
      - key
      - matched
      - name
      - owner
      - provenance
      - relevance
      - score
      - type
      - updated_at
      - version
    EntityImportInputRequest:
      type: object
      properties:
        file:
          type: string
          format: binary
          description: CSV, TSV, Excel, JSON, JSON Lines or vCard.
        type:
          type: string
          minLength: 1
        key_column:
          type: string
          minLength: 1
        name_column:
          type: string
          minLength: 1
        mapping:
          type: string
          minLength: 1
          description: 'JSON: `{"column": "field"}`; null leaves a column out.'
        owner:
          type: string
          minLength: 1
          description: Owns the new records; theirs are changed without a proposal.
        create_fields:
          type: boolean
          default: false
          description: An unmatched column becomes a text field.
        dry_run:
          type: boolean
          default: false
        sheet:
          type: string
          minLength: 1
        date_order:
          enum:
          - dmy
          - mdy
          - ymd
          type: string
          x-spec-enum-id: e0190e9ad4f2d0de
        decimal_mark:
          enum:
          - .
          - ','
          type: string
          x-spec-enum-id: c9fd0364d1878ff7
        encoding:
          type: string
          minLength: 1
          description: Of a text file, such as `windows-1258`. The default is to detect
            it.
        source:
          type: string
          nullable: true
          description: The default is the file's name.
          maxLength: 2000
        decisions:
          type: string
          minLength: 1
          description: 'JSON that answers `questions` by row: `{"2": "new", "3": "skip",
            "4": "type/key"}`.'
        create_unsure:
          type: boolean
          default: false
          description: Unsure rows without a decision are new records.
        overwrite:
          type: boolean
          default: false
          description: Also replace values that were edited since.
        replace_lists:
          type: boolean
          default: false
          description: A list loses the values that its cell lacks.
      required:
      - file
      - type
      additionalProperties: false
    EntityOutput:
      type: object
      properties:
        id:
          type: string
        type:
          type: string
        key:
          type: string
        name:
          type: string
        aliases:
          type: array
          items:
            type: string
        attributes:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
          description: The source that it was created from.
        owner:
          type: string
        version:
          type: integer
        archived:
          type: boolean
        provenance:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/ProvenanceOutput'
          description: By field, and for `name` and `aliases`.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      required:
      - aliases
      - archived
      - attributes
      - created_at
      - id
      - key
      - name
      - owner
      - provenance
      - type
      - updated_at
      - version
    EntityPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EntityOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    EntitySearchInputRequest:
      type: object
      properties:
        query:
          type: string
          minLength: 1
          description: A name, an exact value or a description.
        type:
          type: string
          minLength: 1
        filter:
          type: object
          additionalProperties: {}
        since:
          type: string
          format: date-time
          description: Last changed at or after this time.
        owner:
          type: string
          minLength: 1
        include_archived:
          type: boolean
          default: false
        limit:
          type: integer
          default: 10
          minimum: 1
          maximum: 500
        min_relevance:
          type: number
          format: double
          maximum: 1
          minimum: 0
          default: 0.0
      additionalProperties: false
    EntitySearchOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EntityHitOutput'
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
        receipt:
          type: string
      required:
      - notices
      - receipt
      - results
    EntityTypeInputRequest:
      type: object
      properties:
        fields:
          type: array
          items:
            $ref: '#/components/schemas/EntityFieldInputRequest'
          maxItems: 1000
        default_owner:
          type: string
          nullable: true
          minLength: 1
          description: Owns new records, and alone creates them.
        archive_after_days:
          type: integer
          nullable: true
          description: Counted from a record's last change.
      required:
      - fields
      additionalProperties: false
    EntityTypeOutput:
      type: object
      properties:
        name:
          type: string
        fields:
          type: array
          items:
            $ref: '#/components/schemas/EntityFieldOutput'
        default_owner:
          type: string
          nullable: true
        archive_after_days:
          type: integer
          nullable: true
        version:
          type: integer
      required:
      - archive_after_days
      - default_owner
      - fields
      - name
      - version
    EntityTypePage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EntityTypeOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    EntityVersionOutput:
      type: object
      properties:
        version:
          type: integer
        action:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
          description: Who wrote this version.
        proposer:
          type: string
          nullable: true
          description: Whose proposal it was written for.
        changed:
          type: array
          items:
            type: string
        reason:
          type: string
          nullable: true
        derived_from:
          type: array
          items:
            type: string
        request_id:
          type: string
        name:
          type: string
        aliases:
          type: array
          items:
            type: string
        attributes:
          type: object
          additionalProperties: {}
        owner:
          type: string
        archived:
          type: boolean
        merged_into:
          type: string
          nullable: true
        source:
          type: string
          nullable: true
        override:
          type: boolean
          description: An admin wrote it in the owner's place.
        differences:
          type: array
          items:
            $ref: '#/components/schemas/DifferenceOutput'
      required:
      - action
      - actor
      - aliases
      - archived
      - at
      - attributes
      - changed
      - derived_from
      - differences
      - merged_into
      - name
      - override
      - owner
      - proposer
      - request_id
      - version
    EntityVersionPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EntityVersionOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    ErasureInputRequest:
      type: object
      properties:
        entity:
          type: string
          minLength: 1
          description: '`type/key`. All memories and sessions about it go too.'
        scope:
          type: string
          minLength: 1
          description: All memories and sessions in and below it.
        memories:
          type: array
          items:
            type: string
            minLength: 1
          description: Ids.
          maxItems: 1000
        documents:
          type: array
          items:
            type: string
            minLength: 1
          description: Ids.
          maxItems: 1000
        sessions:
          type: array
          items:
            type: string
            minLength: 1
          description: '`ses_…` uids. What came from them goes too.'
          maxItems: 1000
        reason:
          type: string
          nullable: true
          description: Such as a ticket's number. It is dropped if it names the erased.
          maxLength: 500
        dry_run:
          type: boolean
          default: false
      additionalProperties: false
    EventOutput:
      type: object
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
        action:
          type: string
        target:
          type: string
          nullable: true
        version:
          type: integer
          nullable: true
        changed:
          type: array
          items:
            type: string
          description: The names of the fields that changed.
        outcome:
          enum:
          - ok
          - denied
          type: string
          x-spec-enum-id: b475eaff61320763
        code:
          type: string
          nullable: true
          description: Why it was refused.
        request_id:
          type: string
      required:
      - action
      - actor
      - at
      - changed
      - id
      - outcome
      - request_id
      - version
    EventPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EventOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    ExcerptOutput:
      type: object
      properties:
        before:
          type: string
        words:
          type: string
        after:
          type: string
      required:
      - after
      - before
      - words
    ExtractInputRequest:
      type: object
      properties:
        text:
          type: string
          minLength: 1
          maxLength: 200000
        scope:
          type: string
          minLength: 1
          description: Where stored facts go. The default is your home scope.
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The records that the facts are about, as `type/key`.
          maxItems: 1000
        observed_at:
          type: string
          format: date-time
          description: When it was said. Relative dates count from this.
        source:
          type: string
          nullable: true
        store:
          type: boolean
          default: false
      required:
      - text
      additionalProperties: false
    ExtractOutput:
      type: object
      properties:
        facts:
          type: array
          items:
            type: string
        method:
          enum:
          - model
          - sentences
          type: string
          x-spec-enum-id: 2f38f797db110c32
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
        results:
          type: array
          items:
            $ref: '#/components/schemas/MemoryOutput'
          description: 'With `store`: for each fact, the memory that holds it.'
      required:
      - facts
      - method
      - notices
    FailureOutput:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
      required:
      - code
      - detail
    FieldsInputRequest:
      type: object
      properties:
        content:
          type: string
          minLength: 1
        scope:
          type: string
          minLength: 1
        categories:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 100
        importance:
          type: number
          format: double
          maximum: 1
          minimum: 0
        metadata:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
          description: Where it came from, such as a ticket or a URL.
        private:
          type: boolean
          description: Only its author reads it, and tenant admins in the dashboard.
        observed_at:
          type: string
          format: date-time
          description: When it was said or true. The default is now.
        expires_at:
          type: string
          format: date-time
          nullable: true
        thread:
          type: string
          nullable: true
          description: Groups the turns of one conversation within a scope, in the
            order written.
        speaker:
          type: string
          nullable: true
        fact:
          type: string
          nullable: true
          description: A name such as `plan`. Of the memories that share it, only
            the latest is active.
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The records that it is about, as `type/key`.
          maxItems: 100
      additionalProperties: false
    ForgetInputRequest:
      type: object
      properties:
        ids:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 1000
          minItems: 1
        scope:
          type: string
          minLength: 1
        categories:
          type: array
          items:
            type: string
            minLength: 1
          description: Any one of these.
          maxItems: 1000
          minItems: 1
        filter:
          type: object
          additionalProperties: {}
        older_than:
          type: string
          format: date-time
        dry_run:
          type: boolean
          default: false
      additionalProperties: false
    ForgetOutput:
      type: object
      properties:
        forgotten:
          type: integer
      required:
      - forgotten
    FoundItemOutput:
      type: object
      properties:
        namespace:
          type: array
          items:
            type: string
        key:
          type: string
        value:
          type: object
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        score:
          type: number
          format: double
          nullable: true
        passage:
          type: string
          description: Of an item with a long text, the part that matched.
      required:
      - created_at
      - key
      - namespace
      - score
      - updated_at
      - value
    FoundItemsOutput:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/FoundItemOutput'
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
        receipt:
          type: string
      required:
      - items
      - notices
      - receipt
    GetInputRequest:
      type: object
      properties:
        root:
          type: string
          minLength: 1
          default: /
          description: The scope that namespaces start from.
          nullable: true
        namespace:
          type: array
          items:
            type: string
          maxItems: 1000
        key:
          type: string
        refresh_ttl:
          type: boolean
          default: true
          nullable: true
      required:
      - key
      - namespace
      additionalProperties: false
    HitOutput:
      type: object
      properties:
        content:
          type: string
        scope:
          type: string
        categories:
          type: array
          items:
            type: string
        importance:
          type: number
          format: double
        metadata:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
        private:
          type: boolean
        observed_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          nullable: true
        thread:
          type: string
          nullable: true
        speaker:
          type: string
          nullable: true
        fact:
          type: string
          nullable: true
        entities:
          type: array
          items:
            type: string
        key:
          type: string
          nullable: true
          description: Only a store item has a key and a value.
        value:
          type: object
          additionalProperties: {}
          nullable: true
        status:
          enum:
          - active
          - superseded
          - archived
          - forgotten
          type: string
          x-spec-enum-id: 3dc0ce4014bdffba
        valid_until:
          type: string
          format: date-time
          nullable: true
          description: When a superseded memory stopped holding.
        version:
          type: integer
        id:
          type: string
        author:
          type: string
        superseded_by:
          type: string
          nullable: true
        analysis:
          enum:
          - none
          - pending
          - done
          - failed
          type: string
          x-spec-enum-id: 0289a0b83074fb7b
        analysis_error:
          type: string
          nullable: true
          description: Why analysis failed.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        score:
          type: number
          format: double
          description: Orders the results. It is relative to the best hit, so do not
            threshold it.
        relevance:
          type: number
          format: double
          description: From 0 to 1.
        passage:
          type: string
          description: Of a long memory, the part that matched.
        outdated_by:
          type: string
          nullable: true
          description: A later result that has probably replaced it. This is a guess.
        explain:
          type: object
          additionalProperties:
            type: number
            format: double
            nullable: true
      required:
      - analysis
      - author
      - categories
      - content
      - created_at
      - entities
      - expires_at
      - id
      - importance
      - key
      - metadata
      - observed_at
      - outdated_by
      - private
      - relevance
      - scope
      - score
      - status
      - superseded_by
      - updated_at
      - valid_until
      - value
      - version
    JobOutput:
      type: object
      properties:
        id:
          type: string
        kind:
          type: string
        status:
          enum:
          - queued
          - running
          - done
          - failed
          type: string
          x-spec-enum-id: d4f089021d4adb6a
        progress:
          type: number
          format: double
          description: From 0 to 1.
        error:
          allOf:
          - $ref: '#/components/schemas/FailureOutput'
          nullable: true
          description: Why it failed, or why it waits to be tried again.
        result:
          type: object
          additionalProperties: {}
          nullable: true
        created_at:
          type: string
          format: date-time
        finished_at:
          type: string
          format: date-time
          nullable: true
      required:
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - status
    KeepInputRequest:
      type: object
      properties:
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
          description: What becomes memories when it is closed. A new session keeps
            the user's `statements`.
      additionalProperties: false
    KeyOutput:
      type: object
      properties:
        id:
          type: string
        prefix:
          type: string
          description: How the key begins.
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          nullable: true
        revoked_at:
          type: string
          format: date-time
          nullable: true
        last_used_at:
          type: string
          format: date-time
          nullable: true
      required:
      - created_at
      - expires_at
      - id
      - last_used_at
      - prefix
      - revoked_at
    KnowledgeSearchInputRequest:
      type: object
      properties:
        query:
          type: string
          minLength: 1
        collections:
          type: array
          items:
            type: string
            minLength: 1
          description: The default is all that you may read.
          maxItems: 1000
          minItems: 1
        limit:
          type: integer
          default: 3
          minimum: 1
          maximum: 500
        min_relevance:
          type: number
          format: double
          maximum: 1
          minimum: 0
          default: 0.35
        explain:
          type: boolean
          default: false
      required:
      - query
      additionalProperties: false
    KnowledgeSearchOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/PassageOutput'
        receipt:
          type: string
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
      required:
      - notices
      - receipt
      - results
    MaskingInputRequest:
      type: object
      properties:
        kinds:
          type: array
          items:
            enum:
            - card
            - password
            - key
            - iban
            - national_id
            type: string
            x-spec-enum-id: 3ed8cfa2e13d9439
          default:
          - card
          - password
          - key
          description: An empty list turns masking off.
          maxItems: 1000
      additionalProperties: false
    MaskingOutput:
      type: object
      properties:
        kinds:
          type: array
          items:
            type: string
      required:
      - kinds
    MeOutput:
      type: object
      properties:
        tenant:
          type: string
        name:
          type: string
        admin:
          type: boolean
        narrowed:
          type: boolean
          description: Whether this is a narrowed key.
        home_scope:
          type: string
          nullable: true
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/ScopeGrantData'
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantData'
        collections:
          type: array
          items:
            type: string
          nullable: true
          description: Null stands for all.
      required:
      - admin
      - collections
      - entity_types
      - home_scope
      - name
      - narrowed
      - scopes
      - tenant
    MemoryOutput:
      type: object
      properties:
        content:
          type: string
        scope:
          type: string
        categories:
          type: array
          items:
            type: string
        importance:
          type: number
          format: double
        metadata:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
        private:
          type: boolean
        observed_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          nullable: true
        thread:
          type: string
          nullable: true
        speaker:
          type: string
          nullable: true
        fact:
          type: string
          nullable: true
        entities:
          type: array
          items:
            type: string
        key:
          type: string
          nullable: true
          description: Only a store item has a key and a value.
        value:
          type: object
          additionalProperties: {}
          nullable: true
        status:
          enum:
          - active
          - superseded
          - archived
          - forgotten
          type: string
          x-spec-enum-id: 3dc0ce4014bdffba
        valid_until:
          type: string
          format: date-time
          nullable: true
          description: When a superseded memory stopped holding.
        version:
          type: integer
        id:
          type: string
        author:
          type: string
        superseded_by:
          type: string
          nullable: true
        analysis:
          enum:
          - none
          - pending
          - done
          - failed
          type: string
          x-spec-enum-id: 0289a0b83074fb7b
        analysis_error:
          type: string
          nullable: true
          description: Why analysis failed.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      required:
      - analysis
      - author
      - categories
      - content
      - created_at
      - entities
      - expires_at
      - id
      - importance
      - key
      - metadata
      - observed_at
      - private
      - scope
      - status
      - superseded_by
      - updated_at
      - valid_until
      - value
      - version
    MemoryPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/MemoryOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    MemoryVersionOutput:
      type: object
      properties:
        version:
          type: integer
        action:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
          description: Who wrote this version.
        proposer:
          type: string
          nullable: true
          description: Whose proposal it was written for.
        changed:
          type: array
          items:
            type: string
        reason:
          type: string
          nullable: true
        derived_from:
          type: array
          items:
            type: string
        request_id:
          type: string
        content:
          type: string
        scope:
          type: string
        categories:
          type: array
          items:
            type: string
        importance:
          type: number
          format: double
        metadata:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
        private:
          type: boolean
        observed_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          nullable: true
        thread:
          type: string
          nullable: true
        speaker:
          type: string
          nullable: true
        fact:
          type: string
          nullable: true
        entities:
          type: array
          items:
            type: string
        key:
          type: string
          nullable: true
          description: Only a store item has a key and a value.
        value:
          type: object
          additionalProperties: {}
          nullable: true
        status:
          enum:
          - active
          - superseded
          - archived
          - forgotten
          type: string
          x-spec-enum-id: 3dc0ce4014bdffba
        valid_until:
          type: string
          format: date-time
          nullable: true
          description: When a superseded memory stopped holding.
        superseded_by:
          type: string
          nullable: true
        holds_despite:
          type: array
          items:
            type: string
          description: Later memories that were said not to outdate it.
      required:
      - action
      - actor
      - at
      - categories
      - changed
      - content
      - derived_from
      - entities
      - expires_at
      - holds_despite
      - importance
      - key
      - metadata
      - observed_at
      - private
      - proposer
      - request_id
      - scope
      - status
      - superseded_by
      - valid_until
      - value
      - version
    MemoryVersionPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/MemoryVersionOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    MergeInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        override:
          type: string
          minLength: 1
          description: 'For admins: why you write in the owner''s place.'
          maxLength: 2000
        into:
          type: string
          minLength: 1
          description: The survivor, as `type/key`.
      required:
      - into
      additionalProperties: false
    MessageHitOutput:
      type: object
      properties:
        id:
          type: string
        position:
          type: integer
          description: Counts up from 1. A removed message leaves a gap.
        role:
          type: string
        content:
          type: string
        name:
          type: string
          nullable: true
        metadata:
          type: object
          additionalProperties: {}
        item:
          nullable: true
        author:
          type: string
          description: The agent or member that wrote it down.
        observed_at:
          type: string
          format: date-time
          description: When it was said.
        created_at:
          type: string
          format: date-time
        version:
          type: integer
        score:
          type: number
          format: double
          description: Orders the results. It is relative to the best hit, so do not
            threshold it.
        relevance:
          type: number
          format: double
          description: From 0 to 1.
        passage:
          type: string
          description: Of a long message, the part that matched.
      required:
      - author
      - content
      - created_at
      - id
      - item
      - metadata
      - observed_at
      - position
      - relevance
      - role
      - score
      - version
    MessageInputRequest:
      type: object
      properties:
        role:
          type: string
          minLength: 1
          description: Such as `user`, `assistant` or `tool`. Only one with a `type`
            goes without.
        content:
          oneOf:
          - type: string
          - type: array
            items:
              oneOf:
              - type: string
              - type: object
                additionalProperties: {}
          nullable: true
          description: A string, or a list of content parts.
        name:
          type: string
          nullable: true
          description: Who spoke.
        observed_at:
          type: string
          format: date-time
          nullable: true
          description: When it was said. The default is now.
        metadata:
          type: object
          additionalProperties: {}
        item:
          nullable: true
          description: Opaque JSON, kept for a framework.
        type:
          type: string
          nullable: true
          description: Marks an item or a whole answer of a provider's API, which
            may have any fields.
        tool_calls:
          nullable: true
        tool_call_id:
          nullable: true
        function_call:
          nullable: true
        refusal:
          nullable: true
        annotations:
          nullable: true
        audio:
          nullable: true
        reasoning:
          nullable: true
        reasoning_content:
          nullable: true
        cache_control:
          nullable: true
      additionalProperties: false
    MessageOutput:
      type: object
      properties:
        id:
          type: string
        position:
          type: integer
          description: Counts up from 1. A removed message leaves a gap.
        role:
          type: string
        content:
          type: string
        name:
          type: string
          nullable: true
        metadata:
          type: object
          additionalProperties: {}
        item:
          nullable: true
        author:
          type: string
          description: The agent or member that wrote it down.
        observed_at:
          type: string
          format: date-time
          description: When it was said.
        created_at:
          type: string
          format: date-time
        version:
          type: integer
      required:
      - author
      - content
      - created_at
      - id
      - item
      - metadata
      - observed_at
      - position
      - role
      - version
    MessagePage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/MessageOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    MessageRecallInputRequest:
      type: object
      properties:
        query:
          type: string
          minLength: 1
        limit:
          type: integer
          default: 10
          minimum: 1
          maximum: 500
        min_relevance:
          type: number
          format: double
          maximum: 1
          minimum: 0
          default: 0.0
      required:
      - query
      additionalProperties: false
    MessageRecallOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/MessageHitOutput'
        receipt:
          type: string
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
      required:
      - notices
      - receipt
      - results
    ModelOutput:
      type: object
      properties:
        source:
          enum:
          - tenant
          - server
          - local
          type: string
          x-spec-enum-id: 83325bd70fe77cc3
        model:
          type: string
        provider:
          type: string
          nullable: true
      required:
      - model
      - provider
      - source
    NamespacesInputRequest:
      type: object
      properties:
        root:
          type: string
          minLength: 1
          default: /
          description: The scope that namespaces start from.
          nullable: true
        prefix:
          type: array
          items:
            type: string
          description: '`*` stands for any one label.'
          maxItems: 1000
          nullable: true
        suffix:
          type: array
          items:
            type: string
          maxItems: 1000
          nullable: true
        max_depth:
          type: integer
          minimum: 1
          nullable: true
        limit:
          type: integer
          default: 100
          minimum: 1
          maximum: 500
          nullable: true
        offset:
          type: integer
          maximum: 1000000000
          minimum: 0
          default: 0
          nullable: true
      additionalProperties: false
    NamespacesOutput:
      type: object
      properties:
        namespaces:
          type: array
          items:
            type: array
            items:
              type: string
      required:
      - namespaces
    NarrowedKeyOutput:
      type: object
      properties:
        id:
          type: string
        api_key:
          type: string
          description: Shown only this once.
        expires_at:
          type: string
          format: date-time
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/ScopeGrantData'
        entities:
          type: array
          items:
            type: string
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantData'
        collections:
          type: array
          items:
            type: string
      required:
      - api_key
      - collections
      - entities
      - entity_types
      - expires_at
      - id
      - scopes
    NarrowingInputRequest:
      type: object
      properties:
        scopes:
          type: array
          items:
            oneOf:
            - type: object
              properties:
                path:
                  type: string
                access:
                  enum:
                  - read
                  - write
                  - read_only
                  - none
              required:
              - path
              - access
            - type: string
          description: A bare path takes the access that you have there.
          maxItems: 1000
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The only records that it reaches, as `type/key`.
          maxItems: 1000
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantDataRequest'
          description: The default is your own grants.
          maxItems: 1000
        collections:
          type: array
          items:
            type: string
            minLength: 1
          description: Names, beside the shared collections.
          maxItems: 1000
        ttl_seconds:
          type: integer
      required:
      - scopes
      - ttl_seconds
      additionalProperties: false
    NewAgentInputRequest:
      type: object
      properties:
        description:
          type: string
          maxLength: 2000
        admin:
          type: boolean
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/ScopeGrantDataRequest'
          description: The first writable one is the home scope.
          maxItems: 1000
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantDataRequest'
          maxItems: 1000
        collections:
          type: array
          items:
            type: string
            minLength: 1
          description: Names, beside the shared collections.
          maxItems: 1000
        name:
          type: string
          minLength: 1
          description: Any script, without / or @.
      required:
      - name
      additionalProperties: false
    NewAgentOutput:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        description:
          type: string
        admin:
          type: boolean
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/ScopeGrantData'
        entity_types:
          type: array
          items:
            $ref: '#/components/schemas/TypeGrantData'
        collections:
          type: array
          items:
            type: string
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: A sentence for each grant that has no effect.
        disabled:
          type: boolean
        keys:
          type: array
          items:
            $ref: '#/components/schemas/KeyOutput'
        version:
          type: integer
        created_at:
          type: string
          format: date-time
        api_key:
          type: string
          description: Shown only this once.
      required:
      - admin
      - collections
      - created_at
      - description
      - disabled
      - entity_types
      - id
      - keys
      - name
      - scopes
      - version
      - warnings
    NewEntityInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        name:
          type: string
          minLength: 1
        aliases:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 1000
        attributes:
          type: object
          additionalProperties: {}
          description: Merged into the record's own; null clears a field.
        source:
          type: string
          nullable: true
          description: Where it came from, such as a ticket or a URL.
          maxLength: 2000
        type:
          type: string
          minLength: 1
        key:
          type: string
          minLength: 1
          description: The default is made from the name.
        namesake:
          type: boolean
          default: false
          description: 'Someone else of the same name: if its key is taken, it gets
            another.'
      required:
      - name
      - type
      additionalProperties: false
    NewKeyInputRequest:
      type: object
      properties:
        expires_at:
          type: string
          format: date-time
          nullable: true
      additionalProperties: false
    NewKeyOutput:
      type: object
      properties:
        id:
          type: string
        prefix:
          type: string
          description: How the key begins.
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          nullable: true
        revoked_at:
          type: string
          format: date-time
          nullable: true
        last_used_at:
          type: string
          format: date-time
          nullable: true
        api_key:
          type: string
          description: Shown only this once.
      required:
      - created_at
      - expires_at
      - id
      - last_used_at
      - prefix
      - revoked_at
    NewWebhookInputRequest:
      type: object
      properties:
        url:
          type: string
          minLength: 1
        events:
          type: array
          items:
            enum:
            - proposal.created
            - proposal.accepted
            - proposal.rejected
            - proposal.withdrawn
            - entity.created
            - entity.updated
            - entity.erased
            - document.ready
            - document.failed
            - job.finished
            - job.failed
            - erasure.completed
            type: string
            x-spec-enum-id: ae076991285cb785
          maxItems: 1000
          minItems: 1
      required:
      - events
      - url
      additionalProperties: false
    NoticeOutput:
      type: object
      description: Why an answer is poorer than it could be.
      properties:
        code:
          type: string
        detail:
          type: string
      required:
      - code
      - detail
    OcrProgressOutput:
      type: object
      properties:
        page:
          type: integer
        pages:
          type: integer
      required:
      - page
      - pages
    OutdatedInputRequest:
      type: object
      properties:
        by:
          type: string
          minLength: 1
          description: The id of the later memory.
        outdated:
          type: boolean
          default: true
          description: True supersedes this memory. False rejects the guess for good.
      required:
      - by
      additionalProperties: false
    PageFailureOutput:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
        url:
          type: string
      required:
      - code
      - detail
      - url
    PairOutput:
      type: object
      properties:
        id:
          type: string
        scope:
          type: string
        kind:
          enum:
          - duplicate
          - conflict
          type: string
          x-spec-enum-id: 51607da359e9ae0e
        likeness:
          type: number
          format: double
        note:
          type: string
          nullable: true
          description: Why the model's verdict was not carried out.
        older:
          $ref: '#/components/schemas/SideOutput'
        newer:
          $ref: '#/components/schemas/SideOutput'
        status:
          enum:
          - open
          - kept
          - merged
          - superseded
          type: string
          x-spec-enum-id: d82e66d4a1783410
        settled_by:
          type: string
          nullable: true
        settled_at:
          type: string
          format: date-time
          nullable: true
      required:
      - id
      - kind
      - likeness
      - newer
      - older
      - scope
      - settled_at
      - settled_by
      - status
    PairPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/PairOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    PassageOutput:
      type: object
      properties:
        id:
          type: string
        content:
          type: string
        page:
          type: integer
          nullable: true
          description: From 1.
        locator:
          type: string
          nullable: true
          description: A heading, a slide, or a sheet and row.
        ocr:
          type: boolean
          description: Whether it was read from a picture, and so may hold misread
            letters.
        document:
          $ref: '#/components/schemas/CitedDocumentOutput'
        collection:
          type: string
        citation:
          type: string
          description: Title, page and locator in one line.
        score:
          type: number
          format: double
          description: Orders the results. It is relative to the best hit, so do not
            threshold it.
        relevance:
          type: number
          format: double
          description: From 0 to 1.
        explain:
          type: object
          additionalProperties:
            type: number
            format: double
            nullable: true
      required:
      - citation
      - collection
      - content
      - document
      - id
      - ocr
      - page
      - relevance
      - score
    ProblemOutput:
      type: object
      properties:
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: Stable, for programs.
        detail:
          type: string
          description: The cause and the fix, for people and models.
        errors:
          type: object
          additionalProperties:
            type: array
            items:
              type: string
      required:
      - code
      - detail
      - errors
      - status
      - title
    ProposalOutput:
      type: object
      properties:
        id:
          type: string
        status:
          enum:
          - pending
          - accepted
          - rejected
          - withdrawn
          type: string
          x-spec-enum-id: 17cb91598afb9cf1
        entity:
          type: string
        proposer:
          type: string
        owner:
          type: string
          nullable: true
          description: Who decides; null if only an admin can.
        change:
          type: object
          additionalProperties: {}
        differences:
          type: array
          items:
            $ref: '#/components/schemas/DifferenceOutput'
        stale:
          type: array
          items:
            type: string
          description: What it sets that has changed since it was made.
        source:
          type: string
          nullable: true
        reason:
          type: string
          nullable: true
        derived_from:
          type: array
          items:
            type: string
        created_at:
          type: string
          format: date-time
        decided_by:
          type: string
          nullable: true
        decided_at:
          type: string
          format: date-time
          nullable: true
        decision_reason:
          type: string
          nullable: true
      required:
      - change
      - created_at
      - decided_at
      - decided_by
      - derived_from
      - differences
      - entity
      - id
      - owner
      - proposer
      - stale
      - status
    ProposalPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ProposalOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    ProvenanceOutput:
      type: object
      properties:
        actor:
          type: string
        proposer:
          type: string
          nullable: true
          description: Whose proposal it was written for.
        at:
          type: string
          format: date-time
        source:
          type: string
          nullable: true
        version:
          type: integer
      required:
      - actor
      - at
      - proposer
      - version
    ProviderInputRequest:
      type: object
      properties:
        kind:
          enum:
          - chat
          - embedding
          type: string
          x-spec-enum-id: 08846f947f57b61d
        base_url:
          type: string
          minLength: 1
          description: Of an OpenAI-compatible API, such as `https://api.openai.com/v1`.
        model:
          type: string
          minLength: 1
        api_key:
          type: string
          nullable: true
          description: Left out, the stored key stays, unless `base_url` changes.
            Null removes it.
        dimensions:
          type: integer
          nullable: true
          description: Left out, the model's own.
        default:
          type: boolean
          description: Left out, it stays as it is; a first chat model becomes the
            default.
      required:
      - base_url
      - kind
      - model
      additionalProperties: false
    ProviderOutput:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        kind:
          enum:
          - chat
          - embedding
          type: string
          x-spec-enum-id: 08846f947f57b61d
        base_url:
          type: string
        model:
          type: string
        has_key:
          type: boolean
        dimensions:
          type: integer
          nullable: true
        default:
          type: boolean
        failure:
          allOf:
          - $ref: '#/components/schemas/FailureOutput'
          nullable: true
          description: Why the latest call failed, if it did.
        version:
          type: integer
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      required:
      - base_url
      - created_at
      - default
      - dimensions
      - failure
      - has_key
      - id
      - kind
      - model
      - name
      - updated_at
      - version
    ProvidersOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ProviderOutput'
        next:
          type: string
          nullable: true
        chat:
          allOf:
          - $ref: '#/components/schemas/ModelOutput'
          nullable: true
          description: The chat model in use.
        embedding:
          allOf:
          - $ref: '#/components/schemas/ModelOutput'
          description: The embedder in use, where a collection names no other.
        embedding_job:
          allOf:
          - $ref: '#/components/schemas/JobOutput'
          nullable: true
          description: Set while records wait for their vectors.
      required:
      - chat
      - embedding
      - embedding_job
      - next
      - results
    PutInputRequest:
      type: object
      properties:
        root:
          type: string
          minLength: 1
          default: /
          description: The scope that namespaces start from.
          nullable: true
        namespace:
          type: array
          items:
            type: string
          maxItems: 1000
        key:
          type: string
        value:
          type: object
          additionalProperties: {}
        index:
          oneOf:
          - type: array
            items:
              type: string
          - type: boolean
            enum:
            - false
          description: The paths to search by, or false. The default is the whole
            value.
          nullable: true
        ttl:
          type: number
          format: double
          description: Minutes to live after the last read or write.
          nullable: true
      required:
      - key
      - namespace
      - value
      additionalProperties: false
    ReasonInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
      additionalProperties: false
    RecallInputRequest:
      type: object
      properties:
        query:
          type: string
          minLength: 1
        scopes:
          type: array
          items:
            type: string
            minLength: 1
          description: The default is all that you may read.
          maxItems: 1000
          minItems: 1
        categories:
          type: array
          items:
            type: string
            minLength: 1
          description: Any one of these.
          maxItems: 1000
        filter:
          type: object
          additionalProperties: {}
          description: 'Compares fields of `metadata`: `{"seats": {"$gte": 10}}`.'
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: Only memories about any one of these.
          maxItems: 1000
        since:
          type: string
          format: date-time
        until:
          type: string
          format: date-time
        as_of:
          type: string
          format: date-time
          description: Answers with what held at this time, by `observed_at`.
        limit:
          type: integer
          default: 10
          minimum: 1
          maximum: 500
        min_relevance:
          type: number
          format: double
          maximum: 1
          minimum: 0
          default: 0.0
        weights:
          allOf:
          - $ref: '#/components/schemas/WeightsInputRequest'
          description: Selects the composite formula.
        depth:
          enum:
          - shallow
          - deep
          type: string
          x-spec-enum-id: 64bc60e932dfe05b
          default: shallow
        explain:
          type: boolean
          default: false
      required:
      - query
      additionalProperties: false
    RecallOutput:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/HitOutput'
        receipt:
          type: string
        notices:
          type: array
          items:
            $ref: '#/components/schemas/NoticeOutput'
        queries:
          type: array
          items:
            type: string
          description: What a deep recall searched for.
      required:
      - notices
      - receipt
      - results
    ReceiptOutput:
      type: object
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
        action:
          type: string
        query:
          type: string
        session:
          type: string
          nullable: true
        request_id:
          type: string
        items:
          type: array
          items:
            $ref: '#/components/schemas/ServedOutput'
      required:
      - action
      - actor
      - at
      - id
      - items
      - query
      - request_id
    ReceiptPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ReceiptOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    RefreshOutput:
      type: object
      properties:
        pages:
          type: integer
        added:
          type: integer
        updated:
          type: integer
        removed:
          type: integer
        blocked:
          type: integer
          description: By robots.txt.
        failed:
          type: integer
        failures:
          type: array
          items:
            $ref: '#/components/schemas/PageFailureOutput'
          description: The first of them.
        limit_reached:
          type: boolean
      required:
      - added
      - blocked
      - failed
      - failures
      - limit_reached
      - pages
      - removed
      - updated
    RelatedMemoryOutput:
      type: object
      properties:
        id:
          type: string
        content:
          type: string
      required:
      - content
      - id
    RelatedOutput:
      type: object
      properties:
        id:
          type: string
        type:
          type: string
        key:
          type: string
        name:
          type: string
        aliases:
          type: array
          items:
            type: string
        attributes:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
          description: The source that it was created from.
        owner:
          type: string
        version:
          type: integer
        archived:
          type: boolean
        provenance:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/ProvenanceOutput'
          description: By field, and for `name` and `aliases`.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        direction:
          enum:
          - out
          - in
          type: string
          x-spec-enum-id: e5ae62c3f7783fbb
          description: '`in` if this record holds the reference.'
        field:
          type: string
      required:
      - aliases
      - archived
      - attributes
      - created_at
      - direction
      - field
      - id
      - key
      - name
      - owner
      - provenance
      - type
      - updated_at
      - version
    RelatedPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/RelatedOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    RememberedOutput:
      type: object
      properties:
        content:
          type: string
        scope:
          type: string
        categories:
          type: array
          items:
            type: string
        importance:
          type: number
          format: double
        metadata:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
        private:
          type: boolean
        observed_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          nullable: true
        thread:
          type: string
          nullable: true
        speaker:
          type: string
          nullable: true
        fact:
          type: string
          nullable: true
        entities:
          type: array
          items:
            type: string
        key:
          type: string
          nullable: true
          description: Only a store item has a key and a value.
        value:
          type: object
          additionalProperties: {}
          nullable: true
        status:
          enum:
          - active
          - superseded
          - archived
          - forgotten
          type: string
          x-spec-enum-id: 3dc0ce4014bdffba
        valid_until:
          type: string
          format: date-time
          nullable: true
          description: When a superseded memory stopped holding.
        version:
          type: integer
        id:
          type: string
        author:
          type: string
        superseded_by:
          type: string
          nullable: true
        analysis:
          enum:
          - none
          - pending
          - done
          - failed
          type: string
          x-spec-enum-id: 0289a0b83074fb7b
        analysis_error:
          type: string
          nullable: true
          description: Why analysis failed.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        related:
          type: array
          items:
            $ref: '#/components/schemas/RelatedMemoryOutput'
          description: Up to three earlier memories that it may outdate or repeat.
      required:
      - analysis
      - author
      - categories
      - content
      - created_at
      - entities
      - expires_at
      - id
      - importance
      - key
      - metadata
      - observed_at
      - private
      - related
      - scope
      - status
      - superseded_by
      - updated_at
      - valid_until
      - value
      - version
    ReplacementInputRequest:
      type: object
      properties:
        file:
          type: string
          format: binary
        encoding:
          type: string
          minLength: 1
          description: Of a text file. The default is to detect it.
      required:
      - file
      additionalProperties: false
    RereadInputRequest:
      type: object
      properties:
        collection:
          type: string
          minLength: 1
          description: The default is every collection.
      additionalProperties: false
    RestoreInputRequest:
      type: object
      properties:
        version:
          type: integer
          minimum: 1
          description: Without it, the memory comes back as it last was.
      additionalProperties: false
    RetryOutput:
      type: object
      properties:
        pending:
          type: integer
          description: How many failed memories now wait for another try.
      required:
      - pending
    RevertInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        override:
          type: string
          minLength: 1
          description: 'For admins: why you write in the owner''s place.'
          maxLength: 2000
        version:
          type: integer
          maximum: 2147483647
          minimum: 1
      required:
      - version
      additionalProperties: false
    RevertedOutput:
      type: object
      properties:
        id:
          type: string
        type:
          type: string
        key:
          type: string
        name:
          type: string
        aliases:
          type: array
          items:
            type: string
        attributes:
          type: object
          additionalProperties: {}
        source:
          type: string
          nullable: true
          description: The source that it was created from.
        owner:
          type: string
        version:
          type: integer
        archived:
          type: boolean
        provenance:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/ProvenanceOutput'
          description: By field, and for `name` and `aliases`.
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        skipped:
          type: array
          items:
            type: string
          description: Fields whose earlier value the type no longer allows.
      required:
      - aliases
      - archived
      - attributes
      - created_at
      - id
      - key
      - name
      - owner
      - provenance
      - skipped
      - type
      - updated_at
      - version
    ReviewInputRequest:
      type: object
      properties:
        strike:
          type: array
          items:
            type: string
            minLength: 1
          description: Ids. The words go, from history too, and the item stays.
          maxItems: 1000
        erase:
          type: array
          items:
            type: string
            minLength: 1
          description: Ids.
          maxItems: 1000
        keep:
          type: array
          items:
            type: string
            minLength: 1
          description: Ids of what is about someone else.
          maxItems: 1000
      additionalProperties: false
    ReviewRowOutput:
      type: object
      properties:
        kind:
          type: string
        id:
          type: string
        why:
          enum:
          - names
          - partly
          - source
          - derived
          - merged
          type: string
          x-spec-enum-id: a47bb8674455c97c
        outcome:
          type: string
          nullable: true
          description: '`struck`, `erased`, `kept` or `gone`. Null while it waits.'
        words:
          type: array
          items:
            $ref: '#/components/schemas/ExcerptOutput'
          description: In place. Empty for an item that you may not read.
        actions:
          type: array
          items:
            type: string
          description: Of `strike`, `erase` and `keep`, those that it takes.
        stuck:
          type: boolean
          description: Striking has left words in its scope, its id or its grants.
      required:
      - actions
      - id
      - kind
      - outcome
      - stuck
      - why
      - words
    ReviewRowPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ReviewRowOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    RotationInputRequest:
      type: object
      properties:
        overlap_seconds:
          type: integer
          maximum: 2592000
          minimum: 0
          default: 0
          description: How long the old key goes on working.
      additionalProperties: false
    RuleChangeInputRequest:
      type: object
      properties:
        scope:
          type: string
          minLength: 1
        older_than_days:
          type: integer
        max_importance:
          type: number
          format: double
          description: More important memories stay. The default is 1.
        enabled:
          type: boolean
      additionalProperties: false
    RuleInputRequest:
      type: object
      properties:
        scope:
          type: string
          minLength: 1
          description: This scope and all below it.
        older_than_days:
          type: integer
          description: By `observed_at`.
        max_importance:
          type: number
          format: double
          description: More important memories stay. The default is 1.
        enabled:
          type: boolean
      required:
      - older_than_days
      - scope
      additionalProperties: false
    RuleOutput:
      type: object
      properties:
        id:
          type: string
        scope:
          type: string
        older_than_days:
          type: integer
        max_importance:
          type: number
          format: double
        enabled:
          type: boolean
        archived:
          type: integer
          description: How many memories it has archived so far.
        version:
          type: integer
        created_at:
          type: string
          format: date-time
      required:
      - archived
      - created_at
      - enabled
      - id
      - max_importance
      - older_than_days
      - scope
      - version
    RulePage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/RuleOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    RulePreviewOutput:
      type: object
      properties:
        due:
          type: integer
          description: Others' private memories are archived too, but not counted.
      required:
      - due
    SavedProviderOutput:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        kind:
          enum:
          - chat
          - embedding
          type: string
          x-spec-enum-id: 08846f947f57b61d
        base_url:
          type: string
        model:
          type: string
        has_key:
          type: boolean
        dimensions:
          type: integer
          nullable: true
        default:
          type: boolean
        failure:
          allOf:
          - $ref: '#/components/schemas/FailureOutput'
          nullable: true
          description: Why the latest call failed, if it did.
        version:
          type: integer
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        embedding_job:
          allOf:
          - $ref: '#/components/schemas/JobOutput'
          nullable: true
          description: Set while records wait for their vectors.
      required:
      - base_url
      - created_at
      - default
      - dimensions
      - embedding_job
      - failure
      - has_key
      - id
      - kind
      - model
      - name
      - updated_at
      - version
    ScopeGrantData:
      type: object
      properties:
        path:
          type: string
        access:
          enum:
          - read
          - write
          - read_only
          - none
          type: string
          x-spec-enum-id: fefe8ed3a537e759
          description: 'Grants add up. `read_only` and `none` are exceptions: wider
            grants do not count there.'
      required:
      - access
      - path
    ScopeGrantDataRequest:
      type: object
      properties:
        path:
          type: string
          minLength: 1
        access:
          enum:
          - read
          - write
          - read_only
          - none
          type: string
          x-spec-enum-id: fefe8ed3a537e759
          description: 'Grants add up. `read_only` and `none` are exceptions: wider
            grants do not count there.'
      required:
      - access
      - path
      additionalProperties: false
    SearchInputRequest:
      type: object
      properties:
        root:
          type: string
          minLength: 1
          default: /
          description: The scope that namespaces start from.
          nullable: true
        namespace_prefix:
          type: array
          items:
            type: string
          maxItems: 1000
          nullable: true
        filter:
          type: object
          additionalProperties: {}
          nullable: true
        query:
          type: string
          default: ''
          nullable: true
        limit:
          type: integer
          default: 10
          minimum: 1
          maximum: 500
          nullable: true
        offset:
          type: integer
          maximum: 1000000000
          minimum: 0
          default: 0
          nullable: true
        refresh_ttl:
          type: boolean
          default: true
          nullable: true
      additionalProperties: false
    ServedOutput:
      type: object
      properties:
        kind:
          type: string
        id:
          type: string
        version:
          type: integer
      required:
      - id
      - kind
      - version
    SessionDetailOutput:
      type: object
      properties:
        id:
          type: string
        uid:
          type: string
          description: Its id in audit events and on receipts.
        scope:
          type: string
        entities:
          type: array
          items:
            type: string
        author:
          type: string
          description: Who made the first write.
        variables:
          type: object
          additionalProperties: {}
        summary:
          type: string
          nullable: true
        message_count:
          type: integer
        closed:
          type: boolean
        closed_at:
          type: string
          format: date-time
          nullable: true
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
        keep_on_expiry:
          type: boolean
        promotion:
          enum:
          - none
          - pending
          - done
          - failed
          type: string
          x-spec-enum-id: 0289a0b83074fb7b
        ttl_seconds:
          type: integer
        expires_at:
          type: string
          format: date-time
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
          description: Its last write.
        version:
          type: integer
        transcript:
          type: string
          description: '`role: content` lines. A turn''s later lines are indented.'
      required:
      - author
      - closed
      - closed_at
      - created_at
      - entities
      - expires_at
      - id
      - keep
      - keep_on_expiry
      - message_count
      - promotion
      - scope
      - transcript
      - ttl_seconds
      - uid
      - updated_at
      - variables
      - version
    SessionInputRequest:
      type: object
      properties:
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
          description: What becomes memories when it is closed. A new session keeps
            the user's `statements`.
        entities:
          type: array
          items:
            type: string
            minLength: 1
          description: The records that it is about, such as `customer/acme`.
          maxItems: 1000
        keep_on_expiry:
          type: boolean
          description: Whether expiry keeps the same. Turns are then kept as they
            come.
        ttl_seconds:
          type: integer
          maximum: 31536000
          minimum: 1
          description: How long the session lives after each write, from now on. A
            new one has 24 hours.
        variables:
          type: object
          additionalProperties: {}
          description: They merge by name, and null removes one.
      additionalProperties: false
    SessionOutput:
      type: object
      properties:
        id:
          type: string
        uid:
          type: string
          description: Its id in audit events and on receipts.
        scope:
          type: string
        entities:
          type: array
          items:
            type: string
        author:
          type: string
          description: Who made the first write.
        variables:
          type: object
          additionalProperties: {}
        summary:
          type: string
          nullable: true
        message_count:
          type: integer
        closed:
          type: boolean
        closed_at:
          type: string
          format: date-time
          nullable: true
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
        keep_on_expiry:
          type: boolean
        promotion:
          enum:
          - none
          - pending
          - done
          - failed
          type: string
          x-spec-enum-id: 0289a0b83074fb7b
        ttl_seconds:
          type: integer
        expires_at:
          type: string
          format: date-time
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
          description: Its last write.
        version:
          type: integer
      required:
      - author
      - closed
      - closed_at
      - created_at
      - entities
      - expires_at
      - id
      - keep
      - keep_on_expiry
      - message_count
      - promotion
      - scope
      - ttl_seconds
      - uid
      - updated_at
      - variables
      - version
    SessionPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SessionOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    SessionVersionOutput:
      type: object
      properties:
        version:
          type: integer
        action:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
          description: Who wrote this version.
        proposer:
          type: string
          nullable: true
          description: Whose proposal it was written for.
        changed:
          type: array
          items:
            type: string
        reason:
          type: string
          nullable: true
        derived_from:
          type: array
          items:
            type: string
        request_id:
          type: string
        variables:
          type: object
          additionalProperties: {}
        summary:
          type: string
          nullable: true
        closed:
          type: boolean
        keep:
          enum:
          - nothing
          - statements
          - turns
          type: string
          x-spec-enum-id: 5191ab381f1e2229
        keep_on_expiry:
          type: boolean
      required:
      - action
      - actor
      - at
      - changed
      - closed
      - derived_from
      - keep
      - keep_on_expiry
      - proposer
      - request_id
      - variables
      - version
    SessionVersionPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SessionVersionOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    SettleInputRequest:
      type: object
      properties:
        choice:
          enum:
          - keep_both
          - keep_older
          - keep_newer
          - merge
          type: string
          x-spec-enum-id: 4e375b2ec80c524f
        content:
          type: string
          minLength: 1
          description: The merged text.
        older_version:
          type: integer
          minimum: 1
          description: If it has another version by now, you get 412.
        newer_version:
          type: integer
          minimum: 1
      required:
      - choice
      additionalProperties: false
    SideOutput:
      type: object
      properties:
        id:
          type: string
        version:
          type: integer
        content:
          type: string
        author:
          type: string
        observed_at:
          type: string
          format: date-time
      required:
      - author
      - content
      - id
      - observed_at
      - version
    SiteInputRequest:
      type: object
      properties:
        url:
          type: string
          minLength: 1
          description: A sitemap or a start page. The same URL again changes that
            site, and refreshes it.
        max_pages:
          type: integer
          maximum: 2000
          minimum: 1
          default: 200
        refresh_hours:
          type: integer
          maximum: 8760
          minimum: 1
          nullable: true
          default: 24
          description: Null for only by hand.
      required:
      - url
      additionalProperties: false
    SiteOutput:
      type: object
      properties:
        id:
          type: string
        collection:
          type: string
        url:
          type: string
        max_pages:
          type: integer
        refresh_hours:
          type: integer
          nullable: true
        status:
          type: string
          description: '`refreshing`, `ready` or `failed`. Its documents are read
            after they are fetched.'
        documents:
          type: integer
        result:
          allOf:
          - $ref: '#/components/schemas/RefreshOutput'
          nullable: true
          description: Of the last refresh that reached its end.
        error:
          allOf:
          - $ref: '#/components/schemas/FailureOutput'
          nullable: true
        refreshed_at:
          type: string
          format: date-time
          nullable: true
        due_at:
          type: string
          format: date-time
          nullable: true
        created_at:
          type: string
          format: date-time
      required:
      - collection
      - created_at
      - documents
      - due_at
      - error
      - id
      - max_pages
      - refresh_hours
      - refreshed_at
      - result
      - status
      - url
    SitePage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/SiteOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    SpentOutput:
      type: object
      properties:
        calls:
          type: integer
        input_tokens:
          type: integer
        output_tokens:
          type: integer
        tokens:
          type: integer
      required:
      - calls
      - input_tokens
      - output_tokens
      - tokens
    StoreBatchInputRequest:
      type: object
      properties:
        gets:
          type: array
          items:
            $ref: '#/components/schemas/GetInputRequest'
          maxItems: 1000
        searches:
          type: array
          items:
            $ref: '#/components/schemas/SearchInputRequest'
          maxItems: 1000
        listings:
          type: array
          items:
            $ref: '#/components/schemas/NamespacesInputRequest'
          maxItems: 1000
        puts:
          type: array
          items:
            $ref: '#/components/schemas/WriteInputRequest'
          maxItems: 1000
      additionalProperties: false
    StoreBatchOutput:
      type: object
      properties:
        gets:
          type: array
          items:
            $ref: '#/components/schemas/StoreItemOutput'
        searches:
          type: array
          items:
            $ref: '#/components/schemas/FoundItemsOutput'
        listings:
          type: array
          items:
            $ref: '#/components/schemas/NamespacesOutput'
      required:
      - gets
      - listings
      - searches
    StoreItemOutput:
      type: object
      properties:
        namespace:
          type: array
          items:
            type: string
        key:
          type: string
        value:
          type: object
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
      required:
      - created_at
      - key
      - namespace
      - updated_at
      - value
    TransferAllInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        from:
          type: string
          minLength: 1
        to:
          type: string
          minLength: 1
        type:
          type: string
          minLength: 1
      required:
      - from
      - to
      additionalProperties: false
    TransferInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        owner:
          type: string
          minLength: 1
          description: An agent's name or a member's email.
      required:
      - owner
      additionalProperties: false
    TransferredOutput:
      type: object
      properties:
        transferred:
          type: integer
      required:
      - transferred
    TrialOutput:
      type: object
      properties:
        ok:
          type: boolean
        code:
          type: string
          nullable: true
          description: Why it failed.
        detail:
          type: string
        dimensions:
          type: integer
          nullable: true
        milliseconds:
          type: integer
      required:
      - detail
      - dimensions
      - milliseconds
      - ok
    TurnInputRequest:
      type: object
      properties:
        max_tokens:
          type: integer
          maximum: 1000000
          minimum: 1
          default: 2000
          nullable: true
        tokenizer:
          type: string
          minLength: 1
          description: One of `GET /context/settings`. The default is the tenant's.
          nullable: true
        min_relevance:
          type: number
          format: double
          maximum: 1
          minimum: 0
          description: For memories, earlier turns and knowledge. By default it is
            0 for memories, and 0.35 for the rest.
          nullable: true
        scopes:
          type: array
          items:
            type: string
            minLength: 1
          description: For memories. The default is all that you may read.
          maxItems: 1000
          nullable: true
        collections:
          type: array
          items:
            type: string
            minLength: 1
          description: For knowledge. The default is all that you may read.
          maxItems: 1000
          nullable: true
        session:
          type: string
          minLength: 1
          description: Your id for the conversation.
        about:
          type: string
          minLength: 1
          description: The record that it is with, such as `customer/mai`. A missing
            one is made.
        messages:
          type: array
          items:
            $ref: '#/components/schemas/MessageInputRequest'
          description: What was said since the last call.
          maxItems: 1000
          minItems: 1
        scope:
          type: string
          minLength: 1
          description: The default is `about`, below your home scope.
          nullable: true
        query:
          type: string
          minLength: 1
          description: The default is the last user message.
          nullable: true
        ttl_seconds:
          type: integer
          maximum: 31536000
          minimum: 1
          description: How long the session lives after each write, from now on. A
            new one has 24 hours.
          nullable: true
      required:
      - about
      - messages
      - session
      additionalProperties: false
    TurnOutput:
      type: object
      properties:
        session:
          $ref: '#/components/schemas/SessionOutput'
        context:
          $ref: '#/components/schemas/ContextOutput'
      required:
      - context
      - session
    TypeGrantData:
      type: object
      properties:
        type:
          type: string
          description: An entity type, or `*` for all.
        access:
          enum:
          - read
          - write
          - read_only
          - none
          type: string
          x-spec-enum-id: fefe8ed3a537e759
          description: 'Grants add up. `read_only` and `none` are exceptions: wider
            grants do not count there.'
      required:
      - access
      - type
    TypeGrantDataRequest:
      type: object
      properties:
        type:
          type: string
          minLength: 1
          description: An entity type, or `*` for all.
        access:
          enum:
          - read
          - write
          - read_only
          - none
          type: string
          x-spec-enum-id: fefe8ed3a537e759
          description: 'Grants add up. `read_only` and `none` are exceptions: wider
            grants do not count there.'
      required:
      - access
      - type
      additionalProperties: false
    UndoInputRequest:
      type: object
      properties:
        agent:
          type: string
          minLength: 1
          description: An agent's name, a member's email address, or `system`.
        source:
          type: string
          minLength: 1
          description: As the writes gave it, such as a file's name.
        request_id:
          type: string
          minLength: 1
          description: From an answer's `X-Request-Id`, an event, or an earlier undo.
        since:
          type: string
          format: date-time
        until:
          type: string
          format: date-time
        items:
          type: array
          items:
            type: string
            minLength: 1
          description: Ids. Only these, and what was derived from them.
          maxItems: 1000
        force:
          type: boolean
          default: false
          description: Undo even where someone wrote later, and their write to that
            field too.
        reason:
          type: string
          nullable: true
          description: Kept with each version that the undo writes.
          maxLength: 500
        dry_run:
          type: boolean
          default: false
      additionalProperties: false
    UpdateInputRequest:
      type: object
      properties:
        reason:
          type: string
          nullable: true
          maxLength: 2000
        name:
          type: string
          minLength: 1
        aliases:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 1000
        attributes:
          type: object
          additionalProperties: {}
          description: Merged into the record's own; null clears a field.
        source:
          type: string
          nullable: true
          description: Where it came from, such as a ticket or a URL.
          maxLength: 2000
        append:
          type: object
          additionalProperties: {}
          description: '`{field: [values]}` to add to lists, or to `aliases`.'
        remove:
          type: object
          additionalProperties: {}
          description: '`{field: [values]}` to take out of them.'
        archived:
          type: boolean
        override:
          type: string
          minLength: 1
          description: 'For admins: why you write in the owner''s place.'
          maxLength: 2000
      additionalProperties: false
    UsageOutput:
      type: object
      properties:
        month:
          type: string
          example: 2026-03
        total:
          $ref: '#/components/schemas/SpentOutput'
        results:
          type: array
          items:
            $ref: '#/components/schemas/UsageRowOutput'
        caps:
          type: array
          items:
            $ref: '#/components/schemas/CapOutput'
          description: Those that bind the tenant this month.
        analysis_paused:
          type: boolean
      required:
      - analysis_paused
      - caps
      - month
      - results
      - total
    UsageRowOutput:
      type: object
      properties:
        calls:
          type: integer
        input_tokens:
          type: integer
        output_tokens:
          type: integer
        tokens:
          type: integer
        agent:
          type: string
          description: An agent's name, a member's email address, or `system`.
        purpose:
          enum:
          - analysis
          - extraction
          - summary
          - promotion
          - deep_recall
          - embedding
          - test
          type: string
          x-spec-enum-id: 3a6f4e3ecf891dd3
        kind:
          enum:
          - chat
          - embedding
          type: string
          x-spec-enum-id: 08846f947f57b61d
        model:
          type: string
      required:
      - agent
      - calls
      - input_tokens
      - kind
      - model
      - output_tokens
      - purpose
      - tokens
    VerdictOutput:
      type: object
      properties:
        ok:
          type: boolean
        sealed:
          type: integer
        unsealed:
          type: integer
          description: Events that wait for their seal. Their tags are checked too.
        head:
          type: string
          nullable: true
          description: Stands for every sealed event. Save it somewhere else.
        broken_at:
          type: string
          description: The id of the first event that is wrong.
        problem:
          enum:
          - changed
          - removed
          - inserted
          - cut_off
          type: string
          x-spec-enum-id: 25f2597ba75849db
        detail:
          type: string
      required:
      - ok
      - sealed
      - unsealed
    WebhookChangeInputRequest:
      type: object
      properties:
        url:
          type: string
          minLength: 1
        events:
          type: array
          items:
            enum:
            - proposal.created
            - proposal.accepted
            - proposal.rejected
            - proposal.withdrawn
            - entity.created
            - entity.updated
            - entity.erased
            - document.ready
            - document.failed
            - job.finished
            - job.failed
            - erasure.completed
            type: string
            x-spec-enum-id: ae076991285cb785
          maxItems: 1000
          minItems: 1
        enabled:
          type: boolean
      additionalProperties: false
    WebhookOutput:
      type: object
      properties:
        id:
          type: string
        url:
          type: string
        events:
          type: array
          items:
            type: string
        enabled:
          type: boolean
        failures:
          type: integer
          description: How many tries in a row have failed.
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - enabled
      - events
      - failures
      - id
      - url
    WebhookPage:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/WebhookOutput'
        next:
          type: string
          format: uri
          nullable: true
      required:
      - next
      - results
    WebhookSecretOutput:
      type: object
      properties:
        id:
          type: string
        url:
          type: string
        events:
          type: array
          items:
            type: string
        enabled:
          type: boolean
        failures:
          type: integer
          description: How many tries in a row have failed.
        created_at:
          type: string
          format: date-time
        secret:
          type: string
          description: Shown only this once.
      required:
      - created_at
      - enabled
      - events
      - failures
      - id
      - secret
      - url
    WeightsInputRequest:
      type: object
      properties:
        semantic:
          type: number
          format: double
          maximum: 1000000
          minimum: 0
        recency:
          type: number
          format: double
          maximum: 1000000
          minimum: 0
        importance:
          type: number
          format: double
          maximum: 1000000
          minimum: 0
        half_life_days:
          type: number
          format: double
          minimum: 1.0e-06
      additionalProperties: false
    WholeReceiptOutput:
      type: object
      properties:
        id:
          type: string
        at:
          type: string
          format: date-time
        actor:
          type: string
        action:
          type: string
        query:
          type: string
        session:
          type: string
          nullable: true
        request_id:
          type: string
        items:
          type: array
          items:
            $ref: '#/components/schemas/ServedOutput'
        served:
          type: array
          items:
            $ref: '#/components/schemas/AsServedOutput'
          readOnly: true
          description: Each of the `items`, as it was then.
      required:
      - action
      - actor
      - at
      - id
      - items
      - query
      - request_id
      - served
    WriteInputRequest:
      type: object
      properties:
        root:
          type: string
          minLength: 1
          default: /
          description: The scope that namespaces start from.
          nullable: true
        namespace:
          type: array
          items:
            type: string
          maxItems: 1000
        key:
          type: string
        value:
          type: object
          additionalProperties: {}
          nullable: true
          description: Null deletes the item.
        index:
          oneOf:
          - type: array
            items:
              type: string
          - type: boolean
            enum:
            - false
          description: The paths to search by, or false. The default is the whole
            value.
          nullable: true
        ttl:
          type: number
          format: double
          description: Minutes to live after the last read or write.
          nullable: true
      required:
      - key
      - namespace
      - value
      additionalProperties: false
  securitySchemes:
    ApiKey:
      type: http
      scheme: bearer
      description: An agent's key, rb_…. `X-Api-Key` works too.
  headers:
    X-Request-Id:
      description: The request's id, which its audit events and versions carry too.
      required: true
      schema:
        type: string
    ETag:
      description: The item's version, for If-Match.
      required: true
      schema:
        type: string
    Retry-After:
      description: The seconds to wait.
      required: true
      schema:
        type: integer
    WWW-Authenticate:
      description: Always `Bearer`.
      required: true
      schema:
        type: string
  responses:
    Problem400:
      description: A bad value, a value over a limit, or an unknown field.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem401:
      description: The key is missing, unknown, revoked or expired.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
        WWW-Authenticate:
          $ref: '#/components/headers/WWW-Authenticate'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem403:
      description: The key's grants, an owner or a quota rule this out.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem404:
      description: The item is missing, or you may not read it.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem409:
      description: The request collides with what is stored.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem410:
      description: The first answer under this Idempotency-Key has been erased.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem412:
      description: The item has changed since the version named.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem413:
      description: The body or the file is too large.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem415:
      description: The route does not take this Content-Type.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem429:
      description: The key is over its rate limit. Nothing was carried out.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
        Retry-After:
          $ref: '#/components/headers/Retry-After'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem500:
      description: A fault in the server. Its log names it under the request's id.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
    Problem503:
      description: The database or the file store is away.
      headers:
        X-Request-Id:
          $ref: '#/components/headers/X-Request-Id'
        Retry-After:
          $ref: '#/components/headers/Retry-After'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/ProblemOutput'
