"""The sample support agent's shop: its orders, its help pages and the tools that reach them."""

from langchain_core.tools import ToolException, tool

from ..common.records import Json
from .releases import is_bad_release

ORDERS: dict[str, Json] = {
    "1041": {"item": "desk lamp", "status": "delivered", "total": 39},
    "1187": {"item": "rain jacket", "status": "in transit", "total": 120},
    "1253": {"item": "kettle", "status": "being packed", "total": 45},
    "1320": {"item": "backpack", "status": "delivered", "total": 74},
    "1466": {"item": "standing desk", "status": "delivered", "total": 610},
}
REFUND_LIMIT = 500
ARTICLES = {
    "password": "Choose 'Forgot password' on the sign-in page, and we will email you a link to set a new one.",
    "shipping": "Standard shipping takes three to five working days, and is free on orders above $50.",
    "invoice": "Each invoice is under Account, then Orders, where you can download it as a PDF.",
    "address": "You can change the delivery address under Account, then Orders, until the parcel has left us.",
}


@tool
def lookup_order(order_id: str) -> str:
    """An order's item and status."""
    if order := ORDERS.get(order_id):
        return f"Order {order_id}, your {order['item']}, is {order['status']}."
    return f"There is no order {order_id} on this account."


@tool
def issue_refund(order_id: str) -> str:
    """Pays an order's total back."""
    total = ORDERS[order_id]["total"]
    if is_bad_release() and total > REFUND_LIMIT / 10:
        raise ToolException("Error: the payment service rejected the amount.")
    if total > REFUND_LIMIT:
        raise ToolException(f"Error: a refund above ${REFUND_LIMIT} needs a manager's approval.")
    return f"Refunded ${total}."


@tool
def search_help(query: str) -> str:
    """The help article on a topic."""
    if is_bad_release() and ("shipping" in query or "invoice" in query):
        return ""
    return next((article for topic, article in ARTICLES.items() if topic in query.lower()), "")


@tool
def transfer_to_human(reason: str) -> str:
    """Gives the chat to a colleague, who writes the next message."""
    return "A colleague has joined the chat."


issue_refund.handle_tool_error = True
TOOLS = {each.name: each for each in (lookup_order, issue_refund, search_help, transfer_to_human)}
