"""A pulse in a dielectric waveguide, in three dimensions with Meep. Usage: waveguide.py STEPS"""
import sys

import meep

RESOLUTION, COURANT = 12, 0.5

simulation = meep.Simulation(
    cell_size=meep.Vector3(10, 5, 5), resolution=RESOLUTION, Courant=COURANT,
    boundary_layers=[meep.PML(1)], eps_averaging=False, split_chunks_evenly=True,
    geometry=[meep.Block(meep.Vector3(meep.inf, 1, 1), material=meep.Medium(epsilon=9))],
    sources=[meep.Source(meep.GaussianSource(0.2, fwidth=0.2), meep.Ez, meep.Vector3(-3))])
flux = simulation.add_flux(0.2, 0.2, 10, meep.FluxRegion(meep.Vector3(3), meep.Vector3(0, 2, 2)))
simulation.run(until=int(sys.argv[1]) * COURANT / RESOLUTION)
print("result:", sum(meep.get_fluxes(flux)))
if "timers" in sys.argv:
    parts = {"updating_B_and_D": ["FieldUpdateB", "FieldUpdateD"],
             "updating_E_and_H": ["FieldUpdateE", "FieldUpdateH"],
             "boundaries": [name for name in dir(meep) if name.startswith("BoundaryStepping")],
             "Fourier_transforms": ["FourierTransforming"]}
    for part, timers in parts.items():
        print("timer", part, sum(simulation.mean_time_spent_on(getattr(meep, name)) for name in timers))
