"""OpenMM's HIP platform, which compiles its kernels with HIPRTC, against its reference platform."""

# mypy: ignore-errors
import itertools
import unittest

import numpy as np
import openmm


def charged_dimers(method):
    """A periodic box of bonded pairs, and their places."""
    system, bonds, charges = openmm.System(), openmm.HarmonicBondForce(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*(2.4 * np.eye(3)))
    charges.setNonbondedMethod(method)
    random, places = np.random.default_rng(1), []
    for cell in itertools.product(range(5), repeat=3):
        for charge in (0.4, -0.4):
            system.addParticle(16)
            charges.addParticle(charge, 0.25, 0.4)
            places.append(0.48 * np.array(cell) + [charge / 8, 0, 0] + random.normal(0, 0.01, 3))
        bonds.addBond(len(places) - 2, len(places) - 1, 0.1, 20000)
        charges.addException(len(places) - 2, len(places) - 1, 0, 1, 0)
    system.addForce(bonds)
    system.addForce(charges)
    return system, np.array(places)


def simulate(platform, method, **properties):
    """The energy and the forces at the start, and the places after some steps."""
    system, places = charged_dimers(method)
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform), properties)
    context.setPositions(places)
    start = context.getState(getEnergy=True, getForces=True)
    integrator.step(20)
    end = context.getState(getPositions=True)
    return (
        start.getPotentialEnergy()._value,
        start.getForces(asNumpy=True)._value,
        end.getPositions(asNumpy=True)._value,
    )


class Dynamics(unittest.TestCase):
    def compare(self, method, precision, tolerance):
        energy, forces, places = simulate("HIP", method, Precision=precision)
        right_energy, right_forces, right_places = simulate("Reference", method)
        self.assertLess(abs(energy / right_energy - 1), tolerance)
        self.assertLess(np.linalg.norm(forces - right_forces) / np.linalg.norm(right_forces), tolerance)
        self.assertLess(np.abs(places - right_places).max(), tolerance)

    def test_a_cutoff_in_double_precision(self):
        self.compare(openmm.NonbondedForce.CutoffPeriodic, "double", 1e-6)

    def test_particle_mesh_ewald_in_single_precision(self):
        self.compare(openmm.NonbondedForce.PME, "single", 1e-3)
