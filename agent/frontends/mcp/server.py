"""Serves the conversation to an IDE assistant."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resources import TextResource
from mcp_types import ToolAnnotations

from ...common import texts
from ...exploring.tools import TOOLS
from ...settings import Settings
from .answering import answer_tool
from .discovering import ReadingTools
from .experimenting import experiment_tool
from .exploring import exploring_tool
from .spending import spending_tool
from .tools import Tools

READS = ToolAnnotations(read_only_hint=True)
KEEPS_NOTES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
RUNS_USERS_CODE = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=True)


def build_server(settings: Settings) -> MCPServer:
    server = MCPServer("evalsmith", instructions=texts.prompt("assistant"), log_level="WARNING")
    tools = Tools(settings)
    server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))(tools.start)
    server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=True))(answer_tool(tools))
    for tool in (tools.status, tools.wait, tools.inspect, tools.backtest, tools.report, tools.list):
        server.tool(annotations=READS)(tool)
    for kind in TOOLS:
        server.tool(annotations=READS)(exploring_tool(tools, kind))
    reading = ReadingTools(tools)
    server.tool(annotations=READS)(reading.read_runs)
    server.tool(annotations=KEEPS_NOTES)(reading.report_findings)
    server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))(spending_tool(tools))
    server.tool(annotations=RUNS_USERS_CODE)(experiment_tool(tools))
    for name in texts.REFERENCES:
        uri = f"evalsmith://references/{name}"
        server.add_resource(TextResource(uri=uri, name=name, mime_type="text/markdown", text=texts.reference(name)))

    @server.prompt()
    def add_evaluator(project: str = "") -> str:
        """Add an evaluator to a LangSmith project."""
        return f"Add an evaluator to my LangSmith project {project}".strip() + f".\n\n{texts.prompt('assistant')}"

    return server
