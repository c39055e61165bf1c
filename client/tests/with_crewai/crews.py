from crewai import LLM, Agent, Crew, Task


def member(role="Helper", kind=Agent, **options):
    return kind(role=role, goal="Help", backstory="Helps.", llm=LLM(model="scripted", provider="openai"), **options)


def crew(description, *members, **options):
    """Each member gets the task in turn."""
    members = list(members) or [member()]
    tasks = [Task(description=description, expected_output="A short reply", agent=each, context=[]) for each in members]
    return Crew(agents=members, tasks=tasks, **options)
