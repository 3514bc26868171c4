"""Any program: the prompt on stdin, its report on stdout."""

from planproof.agents.agent import Agent, Call, Launch


def launch(call: Call) -> Launch:
    model = call.choice.model
    return Launch(call.choice.command or "", {"PLANPROOF_MODEL": model} if model else {})


AGENT = Agent(launch, read=None)
