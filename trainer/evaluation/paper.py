"""The offline figures of Proissl, Vatić and Waldschmidt (arXiv:2406.06061), to show beside ours."""

from collections.abc import Mapping
from dataclasses import dataclass

from trainer.evaluation.experiment import METRICS, Cell, DataSummary


@dataclass(frozen=True)
class Published:
    name: str
    size: tuple[int, int, int]  # Table 1: users, items and ratings
    parameters: Mapping[str, Mapping[str, float]]  # Table 2
    table3: Mapping[tuple[str, str, int], tuple[float, ...]]  # by pool, arm and questions, in the order of METRICS
    gain: Mapping[str, float]  # NDCG@10 by pool

    def value(self, cell: Cell) -> float | None:
        if cell.protocol != "paper" or cell.novelty is not None:
            return None
        if cell.arm == "gain" and cell.metric == "ndcg@10":
            return self.gain.get(cell.pool)
        row = self.table3.get((cell.pool, cell.arm, cell.questions), ())
        return dict(zip(METRICS, row, strict=False)).get(cell.metric)


ML_25M = Published(
    "ML-25M",
    (162_541, 59_047, 25_000_095),
    {"gslim": {"l1": 2**12, "lf": 2**16}, "bandit": {"rank": 700}},
    {
        ("all", "gslim", 5): (0.3480, 0.3390, 0.3959, 0.3686, 0.0815, 0.1250),
        ("all", "gslim", 10): (0.3720, 0.3594, 0.4195, 0.3868, 0.0880, 0.1375),
        ("all", "gslim", 15): (0.3857, 0.3709, 0.4347, 0.3987, 0.0927, 0.1437),
        ("all", "gslim", 20): (0.3895, 0.3752, 0.4399, 0.4034, 0.0961, 0.1474),
        ("all", "bandit", 5): (0.3591, 0.3382, 0.4040, 0.3590, 0.0805, 0.1220),
        ("all", "bandit", 10): (0.3651, 0.3456, 0.4088, 0.3642, 0.0857, 0.1314),
        ("all", "bandit", 15): (0.3388, 0.3221, 0.3785, 0.3358, 0.0797, 0.1229),
        ("all", "bandit", 20): (0.3053, 0.2916, 0.3376, 0.3004, 0.0698, 0.1107),
        ("long_tail", "gslim", 5): (0.1152, 0.1163, 0.1215, 0.1103, 0.0291, 0.0481),
        ("long_tail", "gslim", 10): (0.1539, 0.1543, 0.1570, 0.1422, 0.0424, 0.0690),
        ("long_tail", "gslim", 15): (0.1682, 0.1674, 0.1736, 0.1555, 0.0466, 0.0756),
        ("long_tail", "gslim", 20): (0.1788, 0.1779, 0.1806, 0.1613, 0.0499, 0.0796),
        ("long_tail", "bandit", 5): (0.1162, 0.1183, 0.1177, 0.1066, 0.0338, 0.0558),
        ("long_tail", "bandit", 10): (0.1461, 0.1465, 0.1473, 0.1312, 0.0428, 0.0684),
        ("long_tail", "bandit", 15): (0.1491, 0.1488, 0.1479, 0.1320, 0.0437, 0.0691),
        ("long_tail", "bandit", 20): (0.1469, 0.1466, 0.1459, 0.1299, 0.0425, 0.0680),
    },
    {"all": 0.314, "long_tail": 0.064},
)
NETFLIX = Published(
    "Netflix",
    (480_189, 17_770, 100_480_507),
    {"gslim": {"l1": 2**15, "lf": 2**10}, "bandit": {"rank": 800}},
    {
        ("all", "gslim", 5): (0.2931, 0.2859, 0.3375, 0.3256, 0.0367, 0.0648),
        ("all", "gslim", 10): (0.3148, 0.3042, 0.3663, 0.3456, 0.0473, 0.0777),
        ("all", "gslim", 15): (0.3586, 0.3398, 0.4050, 0.3756, 0.0527, 0.0843),
        ("all", "gslim", 20): (0.3686, 0.3493, 0.4149, 0.3847, 0.0548, 0.0872),
        ("all", "bandit", 5): (0.3173, 0.3030, 0.3639, 0.3384, 0.0481, 0.0783),
        ("all", "bandit", 10): (0.3425, 0.3251, 0.3907, 0.3599, 0.0547, 0.0874),
        ("all", "bandit", 15): (0.3381, 0.3206, 0.3855, 0.3539, 0.0547, 0.0873),
        ("all", "bandit", 20): (0.3205, 0.3045, 0.3667, 0.3360, 0.0519, 0.0830),
        ("long_tail", "gslim", 5): (0.1359, 0.1301, 0.1572, 0.1462, 0.0152, 0.0267),
        ("long_tail", "gslim", 10): (0.1703, 0.1638, 0.1931, 0.1788, 0.0255, 0.0409),
        ("long_tail", "gslim", 15): (0.2195, 0.2016, 0.2369, 0.2089, 0.0323, 0.0491),
        ("long_tail", "gslim", 20): (0.2444, 0.2234, 0.2620, 0.2293, 0.0374, 0.0555),
        ("long_tail", "bandit", 5): (0.1579, 0.1504, 0.1754, 0.1599, 0.0254, 0.0421),
        ("long_tail", "bandit", 10): (0.1821, 0.1720, 0.2008, 0.1805, 0.0316, 0.0508),
        ("long_tail", "bandit", 15): (0.1848, 0.1739, 0.2029, 0.1809, 0.0327, 0.0519),
        ("long_tail", "bandit", 20): (0.1804, 0.1700, 0.1988, 0.1767, 0.0321, 0.0509),
    },
    {},
)
PUBLISHED = {"ml-25m": ML_25M, "netflix": NETFLIX}


def published_for(data: DataSummary) -> Published | None:
    """Recognise the paper's data sets by their size, whatever their files are called."""
    return next((paper for paper in PUBLISHED.values() if paper.size == (data.users, data.items, data.ratings)), None)
