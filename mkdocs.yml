site_name: Rollbook
site_description: Shared memory for teams of AI agents
strict: true
# So that the built pages also link up when opened from a folder.
use_directory_urls: false
hooks: [docs/generating.py]
exclude_docs: |
  *.py
  __pycache__/
watch: [CHANGELOG.md, CONTRIBUTING.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Web fonts, and the stars that a `repo_url` shows, would come from other hosts.
theme:
  name: material
  font: false
  icon: { logo: material/book-open-variant }
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

plugins: [search]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - Build an agent:
          - guides/conversations.md
          - guides/remembering.md
          - guides/records.md
          - guides/knowledge.md
          - guides/access.md
      - Connect your code:
          - guides/client.md
          - guides/typescript.md
          - guides/mcp.md
          - guides/mem0.md
          - guides/crewai.md
          - guides/langgraph.md
          - guides/openai-agents.md
          - guides/webhooks.md
      - Look after a team's memory:
          - guides/dashboard.md
          - guides/team.md
          - guides/importing.md
          - guides/tidying.md
          - guides/audit.md
          - guides/undo.md
          - guides/privacy.md
          - guides/models.md
      - Run the server:
          - guides/running.md
          - guides/deployment.md
          - guides/scaling.md
          - guides/monitoring.md
          - guides/backup.md
          - guides/moving.md
  - Ideas:
      - ideas/concepts.md
      - ideas/scopes.md
      - ideas/memory.md
      - ideas/changes.md
      - ideas/sessions.md
      - ideas/context.md
      - ideas/entities.md
      - ideas/ranking.md
      - ideas/history.md
      - ideas/security.md
      - ideas/glossary.md
  - Reference:
      - Interfaces:
          - reference/api.md
          - reference/routes.md
          - reference/results.md
          - reference/commands.md
          - reference/configuration.md
      - Rules and formats:
          - reference/analysis.md
          - reference/store.md
          - reference/messages.md
          - reference/fields.md
          - reference/formats.md
          - reference/scoring.md
          - reference/guessing.md
          - reference/providers.md
          - reference/erasure.md
          - reference/archives.md
          - reference/faults.md
      - The project:
          - benchmarks.md
          - CHANGELOG.md
          - CONTRIBUTING.md
          - architecture.md
          - reference/building-pages.md
