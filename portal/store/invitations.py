"""Queries on campaigns, each of which invites a table's rows to a form, and on their invitees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, func, insert, or_, select, update

from portal.store.database import execute, table
from portal.store.models.linking import CampaignRow, InviteeRow

_campaigns, _invitees = table(CampaignRow), table(InviteeRow)


@dataclass(frozen=True)
class Campaign:
    id: int
    tenant_id: int
    nonce: str
    workflow_id: int
    version_id: int
    table_name: str
    types: dict[str, str]
    language: str
    round: int
    created_at: datetime
    mailed_at: datetime
    expires_at: datetime


@dataclass(frozen=True)
class Invitee:
    id: int
    campaign_id: int
    row_key: str
    email: str
    cells: dict[str, str]
    owner: str
    answered_at: datetime | None
    case_id: int | None


def campaigns_where(tenant_id: int, **equal: Any) -> list[Campaign]:
    """List the campaigns that have these values, newest first."""
    query = select(_campaigns).filter_by(tenant_id=tenant_id, **equal).order_by(_campaigns.c.id.desc())
    return [Campaign(**row._asdict()) for row in execute(query)]


def add_campaign(columns: Mapping[str, Any], invitees: Sequence[Mapping[str, Any]]) -> Campaign:
    execute(insert(_campaigns), dict(columns))
    [campaign] = campaigns_where(columns["tenant_id"], nonce=columns["nonce"])
    execute(insert(_invitees), [{**each, "campaign_id": campaign.id} for each in invitees])
    return campaign


def _invitees_where(*conditions: ColumnElement[bool], limit: int | None = None) -> list[Invitee]:
    query = select(_invitees).where(*conditions).order_by(_invitees.c.id).limit(limit)
    return [Invitee(**row._asdict()) for row in execute(query)]


def invitee_with_campaign(tenant_id: int, invitee_id: int) -> tuple[Invitee, Campaign] | None:
    found = _invitees_where(_invitees.c.id == invitee_id)
    campaigns = campaigns_where(tenant_id, id=found[0].campaign_id) if found else []
    return (found[0], campaigns[0]) if campaigns else None


def invitees_of(campaign_id: int, has_answered: bool | None, after: int = 0, limit: int | None = None) -> list[Invitee]:
    answered = _invitees.c.answered_at.is_not(None)
    narrowed = [] if has_answered is None else [answered if has_answered else ~answered]
    return _invitees_where(_invitees.c.campaign_id == campaign_id, _invitees.c.id > after, *narrowed, limit=limit)


def counts_of(campaign_ids: Sequence[int]) -> dict[int, tuple[int, int]]:
    """Give, for each campaign, how many it has invited and how many have answered."""
    answered = func.count(_invitees.c.answered_at).label("answered")
    query = select(_invitees.c.campaign_id, func.count().label("invited"), answered)
    rows = execute(query.where(_invitees.c.campaign_id.in_(campaign_ids)).group_by(_invitees.c.campaign_id))
    return dict.fromkeys(campaign_ids, (0, 0)) | {row.campaign_id: (row.invited, row.answered) for row in rows}


def already_invited(workflow_id: int, table_name: str, now: datetime, or_answered: bool) -> set[tuple[str, str]]:
    """Give the key and the address of each row whose invitation still works, or else has been answered."""
    counts = [_campaigns.c.expires_at > now, *([_invitees.c.answered_at.is_not(None)] if or_answered else [])]
    query = select(_invitees.c.row_key, _invitees.c.email).join(_campaigns)
    query = query.where(_campaigns.c.workflow_id == workflow_id, _campaigns.c.table_name == table_name, or_(*counts))
    return {(row.row_key, row.email) for row in execute(query)}


def claim_round(campaign_id: int, shown_round: int, now: datetime) -> bool:
    """Begin the next round of mail, unless that has been done since `shown_round`, or the campaign has ended."""
    query = update(_campaigns).filter_by(id=campaign_id, round=shown_round).where(_campaigns.c.expires_at > now)
    return bool(execute(query.values(round=_campaigns.c.round + 1, mailed_at=now)).rowcount)


def end_campaign(campaign_id: int, now: datetime) -> bool:
    query = update(_campaigns).filter_by(id=campaign_id).where(_campaigns.c.expires_at > now)
    return bool(execute(query.values(expires_at=now)).rowcount)


def mark_answered(owner: str, case_id: int, now: datetime) -> None:
    execute(update(_invitees).filter_by(owner=owner).values(answered_at=now, case_id=case_id))
