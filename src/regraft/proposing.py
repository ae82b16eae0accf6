"""What a proposer in another package is written with."""

from regraft.asg.surgery import Import, specs
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.proposer import Proposer, Terms

__all__ = ["Attempt", "Candidate", "Import", "Lead", "Model", "Proposal", "Proposer", "Situation", "Terms", "specs"]
