# In a checkout of Rollbook: pip install ./client
from rollbook_client import Rollbook

rollbook = Rollbook("YOUR_ROLLBOOK_URL", "YOUR_API_KEY")

rollbook.remember("The launch moved to 3 March.")
for memory in rollbook.recall("When is the launch?"):
    print(memory.content)
