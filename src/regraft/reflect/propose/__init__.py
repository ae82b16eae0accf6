"""From a suspect to candidate patches. Proposers only propose: the gate decides."""
