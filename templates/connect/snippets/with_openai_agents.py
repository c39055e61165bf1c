# In a checkout of Rollbook: pip install './client[openai-agents]'
from agents import Agent, Runner
from rollbook_client import Rollbook
from rollbook_client.openai_agents import RollbookSession

rollbook = Rollbook("YOUR_ROLLBOOK_URL", "YOUR_API_KEY")
session = RollbookSession("launch-chat", rollbook)
planner = Agent(name="Planner", instructions="Answer briefly.")

Runner.run_sync(planner, "The launch moved to 3 March.", session=session)
print(Runner.run_sync(planner, "When is the launch?", session=session).final_output)
