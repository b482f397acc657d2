"""One sweep of each Jacobi-like method, with every step found by brute force on the whole set."""

from itertools import combinations

import numpy as np
import scipy.linalg
from numpy.polynomial import Polynomial
from scipy.optimize import minimize


class Sweeper:
    def __init__(self, matrices, hermitian):
        self.matrices, self.mirror = matrices, np.conj if hermitian else np.positive
        self.n, self.hermitian = matrices.shape[1], hermitian
        self.units = [1, 1j] if np.iscomplexobj(matrices) else [1]

    def after(self, block, i, j):
        """The rows and the set if rows (i, j) were multiplied by `block`."""
        rows = self.rows.copy()
        rows[[i, j]] = np.asarray(block) @ rows[[i, j]]
        return rows, rows @ self.matrices @ self.mirror(rows.T)

    def off_energy(self, block, i, j):
        return (np.abs(self.after(block, i, j)[1]) ** 2 * (1 - np.eye(self.n))).sum()

    def sweep(self, method, step="quintic"):
        energies = np.linalg.norm(np.diagonal(self.matrices, axis1=1, axis2=2), axis=0)
        scales = np.ones(self.n) if method == "orthogonal" else energies**-0.5
        self.rows, self.step = np.diag(scales).astype(self.matrices.dtype), step
        pairs = list(combinations(range(self.n), 2))
        if method in ("aluja", "luj1d"):
            pairs += [(j, i) for i, j in pairs]
        for i, j in pairs:
            self.now = self.after(np.eye(2), i, j)[1]
            self.rows = self.after(getattr(self, method.replace("-", "_"))(i, j), i, j)[0]
        return self.rows

    def shear(self, i, j, columns):
        pivot, target = (self.now[:, row, columns].reshape(-1, 1) for row in (j, i))
        return [[1, -np.linalg.lstsq(pivot, target)[0].item()], [0, 1]]

    def aluja(self, i, j):
        return self.shear(i, j, [j])

    def luj1d(self, i, j):
        return self.shear(i, j, np.arange(self.n) != i)

    @staticmethod
    def lu(point):
        upper, lower = point
        return np.array([[1, upper], [lower, 1 + lower * upper]])

    @staticmethod
    def equal_rows(block):
        norms = np.linalg.norm(block, axis=1, keepdims=True)
        return block / norms * np.sqrt(norms.prod() / abs(np.linalg.det(block)))

    def along(self, point, direction, i, j):
        """The criterion on a line, which is a polynomial of degree 6."""
        steps = np.linspace(-1, 1, 7)
        values = [self.off_energy(self.lu(point + t * direction), i, j) for t in steps]
        return Polynomial.fit(steps, values, 6)

    def descend(self, point, n_steps, i, j):
        for _ in range(n_steps):
            axes = [unit * axis for unit in self.units for axis in np.eye(2)]
            gradient = sum(axis * self.along(point, axis, i, j).coef[1] for axis in axes)
            direction = -gradient / np.linalg.norm(gradient)
            line = self.along(point, direction, i, j)
            roots = line.deriv().cutdeg(3 if self.step == "cubic" else 5).roots()
            point = point + min([*roots[abs(roots.imag) < 1e-9].real, 0], key=line) * direction
        return point

    def algebraic(self, i, j):
        minor = np.linalg.svd(self.now[:, [i, i, j], [i, j, j]])[2][-1].conj()
        if self.hermitian:
            upper = minor[2] / minor[1]
            return np.array([upper, np.conj(minor[0] / (minor[1] - minor[0] * np.conj(upper)))])
        # The slopes of the two rows are the roots of a quadratic.
        near, far = sorted(np.roots(minor * [1, -1, 1]), key=abs)
        if np.iscomplexobj(near) and len(self.units) == 1:
            return np.zeros(2)
        return np.array([near, 1 / (far - near)])

    def a_cluja(self, i, j):
        return self.equal_rows(self.lu(self.algebraic(i, j)))

    def g_cluja(self, i, j):
        return self.lu(self.descend(np.zeros(2), 10, i, j))

    def c_cluja(self, i, j):
        block = self.lu(self.descend(self.algebraic(i, j), 2, i, j))
        if self.off_energy(block, i, j) <= self.off_energy(np.eye(2), i, j):
            return block
        return self.lu(self.descend(np.zeros(2), 2, i, j))

    @staticmethod
    def search(cost, n_parameters):
        options = {
            "xatol": 1e-9,
            "fatol": 1e-16,
            "initial_simplex": np.eye(n_parameters + 1, n_parameters) / 20,
        }
        return minimize(cost, np.zeros(n_parameters), method="Nelder-Mead", options=options).x

    def orthogonal(self, i, j):
        def rotation(parts):
            angle = np.dot(parts, self.units)
            return scipy.linalg.expm(np.array([[0, angle], [-np.conj(angle), 0]]))

        return rotation(self.search(lambda p: self.off_energy(rotation(p), i, j), len(self.units)))

    def cjdi(self, i, j):
        block = np.eye(2)
        for unit in self.units:

            def turned(angles, before=block, phase=np.diag([1, unit])):  # noqa: B008
                (cos, sin), (cosh, sinh) = (
                    (np.cos(angles[0]), np.sin(angles[0])),
                    (np.cosh(angles[1]), np.sinh(angles[1])),
                )
                turn = np.array([[cosh, sinh], [sinh, cosh]]) @ [[cos, sin], [-sin, cos]]
                return phase.conj() @ turn @ phase @ before

            def entry(angles, turned=turned):
                return (np.abs(self.after(turned(angles), i, j)[1][:, i, j]) ** 2).sum()

            block = turned(self.search(entry, 2))
        return block

    def jtjd(self, i, j):
        blocks = self.now[:, [i, j]][:, :, [i, j]].reshape(-1, 4)
        first, second = np.linalg.svd(blocks)[2][:2].reshape(2, 2, 2)
        rows = self.mirror(scipy.linalg.eig(first, second)[1].T)
        return self.equal_rows(np.array(sorted(rows, key=lambda row: abs(row[1] / row[0]))))
