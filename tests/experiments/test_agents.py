from pathlib import Path

from support import write

from evalsmith.experiments.agents import Agent


def test_tools_that_an_agent_lists_by_name_become_its_trajectory():
    write("lister.py", 'def run(question):\n    return {"reply": "It has shipped.", "tools": ["lookup_order"]}\n')
    agent = Agent("lister:run", Path.cwd(), [{"answer": "Shipped.", "trajectory": ["lookup_order"]}])
    inputs = {"question": "Where is it?"}
    assert agent.shaped(inputs, *agent.run(inputs))["trajectory"] == ["lookup_order"]
