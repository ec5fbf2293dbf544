# Yearly grants to associations: two teams check the files, and a committee decides them together within a budget.
# It needs the table "associations", whose keys are SIRET numbers (docs/tables.md), and staff with the roles
# "sport", "culture", "committee" and "mayor". Give the first two the right "operate-team" (docs/teams.md).
# The letters are sealed with the town's certificate (docs/signatures.md).
format: 1
key: association-grant
title: {en: Grant for an association, fr: Subvention à une association}
description:
  en: Ask the town to support a project. Have your SIRET number, your statutes and the project’s budget at hand.
  fr: Demandez à la ville de soutenir un projet. Munissez-vous de votre SIRET, de vos statuts et du budget du projet.
keywords: {en: club funding subsidy, fr: club aide financement}
start: request
applicant: request.email
subject: "{{ request.association }}, {{ request.project }}"
team: "{{ request.area }}"

# With "webhook: NAME", the rows would come from a national register.
tables:
  associations:
    label: {en: Associations, fr: Associations}
    columns:
      address: {type: text, label: {en: Address, fr: Adresse}}
    sample:
      - {key: "00000001800010", label: Étoile cycliste, address: 4 rue du Stade}
      - {key: "00000002600013", label: Théâtre du Lavoir, address: 12 quai des Tanneurs}
      - {key: "00000003400017", label: Les Archers du Parc, address: 1 allée des Tilleuls}

steps:
  request:
    title: {en: Request, fr: Demande}
    drafts: true
    form:
      - name: association
        type: lookup
        table: associations
        search: true
        show: [key, address]
        label: {en: Association, fr: Association}
        hint:
          en: Give its SIRET number or its name. If it is not found, ask the town hall to register it.
          fr: Indiquez son numéro SIRET ou son nom. Si elle est introuvable, demandez à la mairie de l’enregistrer.
      - {name: email, type: email, autocomplete: email, label: {en: Email address, fr: Adresse électronique}}
      - name: area
        type: choice
        label: {en: Area, fr: Domaine}
        options: {sport: {en: Sport, fr: Sport}, culture: {en: Culture, fr: Culture}}
      - {name: project, max: 100, label: {en: Project, fr: Projet}}
      - {name: amount, type: money, currency: EUR, min: 100, max: 20000, label: {en: Amount asked for, fr: Montant demandé}}
      - {name: statutes, type: file, label: {en: Statutes, fr: Statuts}}
      - {name: budget, type: file, label: {en: Project’s budget, fr: Budget du projet}}
    next: review

  review:
    title: {en: Review, fr: Instruction}
    status: {en: Under review, fr: En cours d’instruction}
    assign: {role: "{{ case.team }}"}
    show: request
    send_back: [request.amount, request.statutes, request.budget]
    fix_within: 15d
    form:
      - {name: score, type: integer, min: 0, max: 20, required: [eligible], label: {en: Score out of 20, fr: Note sur 20}}
      - name: reason
        type: textarea
        required: [ineligible]
        label: {en: Reason given to the association, fr: Motif communiqué à l’association}
    outcomes:
      eligible: {en: Pass to the committee, fr: Transmettre à la commission}
      ineligible: {en: Declare ineligible, fr: Déclarer irrecevable}
    list: {columns: [request.amount], totals: [request.amount]}
    next:
      - {to: committee, when: review.outcome == "eligible"}
      - {to: refused, else: true}

  committee:
    title: {en: Committee, fr: Commission}
    status: {en: Before the committee, fr: En attente de la commission}
    assign: {role: committee}
    show: [request, review.score]
    batch: true
    form:
      - name: granted
        type: money
        currency: EUR
        min: 1
        max: request.amount
        prefill: request.amount
        when: committee.outcome != "refuse"
        label: {en: Amount granted, fr: Montant accordé}
      - name: reason
        type: textarea
        required: [refuse]
        label: {en: Reason for a refusal, fr: Motif du refus}
    outcomes:
      grant: {en: Grant, fr: Accorder}
      refuse: {en: Refuse, fr: Refuser}
    list:
      columns: [review.score, request.amount]
      order: [{by: review.score, descending: true}, request.amount]
      totals: [request.amount]
      budget: {column: request.amount, amount: 50000, spent: committee.granted, restart: yearly}
    next:
      - {to: numbered, when: committee.outcome == "grant"}
      - {to: refused, else: true}

  numbered:
    title: {en: Letter’s number, fr: Numéro du courrier}
    number: grants
    restart: yearly
    format: "SUB-{year}-{number}"
    digits: 3
    next: letter

  letter:
    title: {en: Letter of award, fr: Courrier d’attribution}
    document:
      title: {en: "Grant {{ numbered.value }}", fr: "Subvention {{ numbered.value }}"}
      body:
        - "**{{ request.association.label }}**, {{ request.association.address }}"
        - {en: "SIRET number {{ request.association.key }}", fr: "SIRET nº {{ request.association.key }}"}
        - {en: "Dated {{ today() }}", fr: "Le {{ today() }}"}
        - en: The town grants you **€{{ committee.granted }}** for your project “{{ request.project }}”.
          fr: La ville vous accorde **{{ committee.granted }} €** pour votre projet « {{ request.project }} ».
        - en: In a year, we will ask you to report on how it was spent.
          fr: Dans un an, nous vous demanderons un compte rendu de son utilisation.
    next: signature

  signature:
    title: {en: Mayor’s signature, fr: Signature du maire}
    status: {en: Awaiting the mayor’s signature, fr: À la signature du maire}
    assign: {role: mayor}
    sign: letter
    show: [request.association, request.project, committee.granted]
    batch: true
    list: {columns: [committee.granted], totals: [committee.granted]}
    next: sealed

  sealed:
    title: {en: Town’s seal, fr: Cachet de la ville}
    seal: letter
    next: granted

  granted:
    title: {en: Granted, fr: Subvention accordée}
    ending: {result: granted, mail: false}
    notify:
      to: applicant
      subject: {en: "Your grant {{ numbered.value }}", fr: "Votre subvention {{ numbered.value }}"}
      body:
        en: The town grants you €{{ committee.granted }}. Its letter is attached.
        fr: La ville vous accorde {{ committee.granted }} €. Vous trouverez son courrier ci-joint.
      attach: letter
    next: year

  year:
    title: {en: The project’s year, fr: Année du projet}
    status: {en: "€{{ committee.granted }} granted", fr: "{{ committee.granted }} € accordés"}
    wait: 1 year
    waiting:
      en: We will write a year after the decision, to ask for your report.
      fr: Nous vous écrirons un an après la décision pour vous demander votre compte rendu.
    next: report

  report:
    title: {en: Report on the project, fr: Compte rendu du projet}
    status: {en: Report due, fr: Compte rendu attendu}
    show: [request.project, committee.granted]
    form:
      - {name: spent, type: money, currency: EUR, min: 0, label: {en: Amount spent, fr: Montant dépensé}}
      - {name: summary, type: textarea, label: {en: What was done, fr: Actions menées}}
    timeouts:
      - {after: 2w, do: remind, every: 2w, times: 3}
      - {after: 2 months, do: escalate, to: {role: "{{ case.team }}"}}
    next: closed

  closed:
    title: {en: Report received, fr: Compte rendu reçu}
    status: {en: Report received, fr: Compte rendu reçu}

  refused:
    title: {en: Refused, fr: Subvention refusée}
    status: {en: Refused, fr: Subvention refusée}
    ending: {result: refused, reason: "{{ committee.reason or review.reason }}"}

reports:
  grants:
    title: {en: Grants by area, fr: Subventions par domaine}
    by: request.area
    figures:
      - count
      - {sum: request.amount, label: {en: Asked for, fr: Demandé}}
      - {sum: committee.granted, label: {en: Granted, fr: Accordé}}
      - {median: days_to_decide}
    mail: {role: committee}

# Scenarios start on Monday 4 January 2027.
scenarios:
  - name: A document is replaced, part of the amount is granted, and a report comes a year later
    moves:
      - start: &request
          association: "00000001800010"
          email: club@example.org
          area: sport
          project: Cycling school
          amount: 1200
          statutes: statutes.pdf
          budget: budget-2026.pdf
      - expect: {parked: review, answers: {request.association.label: Étoile cycliste, case.team: sport}}
      - {send_back: review, with: {request.budget: It is last year’s budget.}}
      - {answer: request, with: {budget: budget-2027.pdf}}
      - {answer: review, outcome: eligible, with: {score: 16}}
      - {answer: committee, outcome: grant, with: {granted: 900}}
      - expect: {parked: signature, ending: null}
      - answer: signature
      - expect: {ending: granted, answers: {numbered.value: SUB-2027-001}, deadlines: {year: 2028-01-04}}
      - wait: 1 year
      - expect: {parked: report, mails: club@example.org}
      - {answer: report, with: {spent: 900, summary: Twenty children learnt to ride.}}
      - expect: {state: completed, status: Report received}
  - name: The committee refuses, and no number is taken
    moves:
      - start: *request
      - {answer: review, outcome: eligible, with: {score: 6}}
      - {answer: committee, outcome: refuse, with: {reason: The budget is spent.}}
      - expect: {ending: refused, reason: The budget is spent., visits: {numbered: 0}}
  - name: An ineligible request never reaches the committee
    moves:
      - start: *request
      - {answer: review, outcome: ineligible, with: {reason: The project is in another town.}}
      - expect: {ending: refused, reason: The project is in another town., visits: {committee: 0}}
