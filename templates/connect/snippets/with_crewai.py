# In a checkout of Rollbook: pip install './client[crewai]'
from crewai import Agent, Crew, Task
from rollbook_client import Rollbook
from rollbook_client.crewai import RollbookMemory

rollbook = Rollbook("YOUR_ROLLBOOK_URL", "YOUR_API_KEY")
memory = RollbookMemory(client=rollbook)
memory.remember("The launch moved to 3 March.")

planner = Agent(role="Planner", goal="Keep the team on schedule", backstory="You know the plan.")
task = Task(description="When is the launch?", expected_output="A date", agent=planner)
print(Crew(agents=[planner], tasks=[task], memory=memory).kickoff())
