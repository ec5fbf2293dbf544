"""The demo's town, which is made up: its name, its staff, its forms and a change that awaits publishing."""

from functools import partial

from portal.assets import EXAMPLES
from portal.designer import drafts
from portal.designer.library import read_example
from portal.i18n import Message
from portal.loader import load_workflow
from portal.loader.files import attach_files, read_files
from portal.services.actors import COMMAND_LINE
from portal.services.appointments.editing import create_sample_calendars
from portal.services.identity.staff import ADMIN_ROLE, Staff, account_of, add_staff, staff_by_id
from portal.services.operations.branding import save_branding
from portal.services.sites import Site
from portal.services.tables.changing import create_from_samples
from portal.services.workflow_files import missing_programs
from portal.services.workflows import publish
from portal.store.database import atomically
from portal.store.staff import add_user
from portal.web.admin.demo import ADMIN, PASSWORD
from portal.workflow.templates import at_place

_BRANDING = {
    "name": "Ville de Valbrune",
    "contact": "accueil@example.org",
    "privacy_en": "This town is made up. What you type stays on this machine, and is deleted when the demo stops.",
    "privacy_fr": "Cette ville est fictive. Vos saisies restent sur cette machine, jusqu’à l’arrêt de la démo.",
    "accessibility_en": "A real site gives its accessibility statement here.",
    "accessibility_fr": "Un vrai site publie ici sa déclaration d’accessibilité.",
}
_LOGO = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="44" viewBox="0 0 40 44">'
    b'<path d="M3 2h34v22c0 10-9 16-17 19C12 40 3 34 3 24z" fill="#1c4f8f"/>'
    b'<path d="M12 9h4v3h2V9h4v3h2V9h4v7l-2 2v12h-4v-6h-4v6h-4V18l-2-2z" fill="#fff"/></svg>'
)
# Each has the account ROLE@example.org.
_STAFF = {
    "clerk": "Nathalie Perrot",
    "committee": "Gilles Arnaud",
    "culture": "Myriam Sabatier",
    "dean": "Anne Kessler",
    "director": "Olivier Tessier",
    "finance": "Bruno Leclerc",
    "grants": "Sophie Maillard",
    "mayor": "Hélène Duval",
    "planning": "Marc Étienne",
    "roads_east": "Julie Barbier",
    "roads_north": "Rachid Mansouri",
    "roads_south": "Denis Pichon",
    "roads_west": "Laure Guérin",
    "sport": "Thomas Rivière",
}
_CATEGORIES = {
    "{en: Associations, fr: Associations}": ("association-grant", "event-permit"),
    "{en: Family and papers, fr: Famille et papiers}": ("appointment", "camp"),
    "{en: Streets and building, fr: Voirie et urbanisme}": ("street-report", "tacit-approval"),
    "{en: Work and studies, fr: Travail et études}": ("grant", "internship", "mission", "travel"),
}
_RETENTION = {"appointment": "30d", "street-report": "365d", "travel": "45d"}
_LAST_QUESTION = "      - {name: plan, type: file"
_NEW_QUESTION = "      - {name: height, type: decimal, required: false, label: {en: Height in m, fr: Hauteur en m}}\n"


def name_town(site: Site) -> None:
    save_branding(site, _BRANDING, _LOGO, False, COMMAND_LINE)


def add_accounts(site: Site) -> None:
    """Add the staff. The administrator holds the roles of all but the other teams, so that their inbox is full."""
    shared = [role for role in _STAFF if role not in ("culture", "roads_east", "roads_south", "roads_west")]
    add_staff(site, ADMIN, [ADMIN_ROLE, *shared], PASSWORD, COMMAND_LINE, name="Alex Martin")
    password_hash = account_of(site, ADMIN).password_hash  # shared, since making one takes a quarter of a second
    for role, name in _STAFF.items():
        atomically(partial(add_user, site.id, f"{role}@example.org", [role], name=name, password_hash=password_hash))


def administrator(site: Site) -> Staff:
    admin = staff_by_id(site, account_of(site, ADMIN).id)
    assert admin
    return admin


def publish_examples(site: Site) -> list[Message]:
    """Publish the examples. Give what this machine lacks to show them whole."""
    notes = []
    for file in sorted(EXAMPLES.glob("*.yaml")):
        source = read_example(file).replace("\nstart:", f"\n{_own_keys(file.stem)}start:", 1)
        workflow = load_workflow(source)
        workflow, problems = attach_files(workflow, read_files(workflow, EXAMPLES))
        notes += [at_place(workflow.key, each.message) for each in problems or missing_programs(workflow)]
        if problems:  # for lack of an extra
            continue
        create_from_samples(site, workflow, COMMAND_LINE)
        create_sample_calendars(site, workflow, COMMAND_LINE)
        publish(site, workflow, COMMAND_LINE)
    return notes


def _own_keys(key: str) -> str:
    """Write the lines that the town adds to an example: its category, and how long its cases are kept."""
    lines = [f"category: {name}\n" for name, keys in _CATEGORIES.items() if key in keys]
    return "".join(lines) + (f"retention: {_RETENTION[key]}\n" if key in _RETENTION else "")


def draft_a_change(site: Site) -> None:
    admin = administrator(site)
    draft = drafts.open_draft(site, admin, "tacit-approval")
    changed = draft.source.replace(_LAST_QUESTION, _NEW_QUESTION + _LAST_QUESTION)
    drafts.save(site, admin, draft.key, draft.digest, changed)
