"""Naive Bayes, the decision table and DTNB against Weka's, on Weka's example sets.

Both sides get the same stratified folds. Weka's training is timed inside a warm JVM. Name
classifiers to run only those. With --large, time our fits on big made-up tables instead.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

from footfall.intent.classifiers import DTNB, DecisionTable, NaiveBayes

JAR, EXAMPLES = Path("/usr/share/java/weka.jar"), Path("/usr/share/doc/weka/examples")
# Those with a nominal class and 100 rows or more, less text, shopping baskets and second versions.
SETS = ["breast-cancer", "credit-g", "diabetes", "glass", "ionosphere", "iris"]
SETS += ["segment-challenge", "soybean", "unbalanced", "vote"]
FOLDS = 10
REPEATS = {NaiveBayes: 10, DecisionTable: 10, DTNB: 2}  # Weka's DTNB takes seconds a fit
PEERS = {
    NaiveBayes: "weka.classifiers.bayes.NaiveBayes -D",
    DecisionTable: "weka.classifiers.rules.DecisionTable",
    DTNB: "weka.classifiers.rules.DTNB",
}
# For each line of folds, it prints the accuracy and the wall and CPU seconds of training.
DRIVER = """
import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import weka.classifiers.Classifier;
import weka.core.Instances;

public class Driver {
    public static void main(String[] args) throws Exception {
        Instances all = new Instances(Files.newBufferedReader(Path.of(args[0])));
        all.setClassIndex(all.numAttributes() - 1);
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (String line : Files.readAllLines(Path.of(args[1]))) {
            String[] folds = line.split(" ");
            double right = 0, wall = 0, cpu = 0;
            for (String fold : new TreeSet<>(Arrays.asList(folds))) {
                Instances train = new Instances(all, 0), test = new Instances(all, 0);
                for (int row = 0; row < folds.length; row++)
                    (folds[row].equals(fold) ? test : train).add(all.instance(row));
                Classifier model =
                    Classifier.forName(args[2], Arrays.copyOfRange(args, 3, args.length));
                long began = System.nanoTime(), used = clock.getCurrentThreadCpuTime();
                model.buildClassifier(train);
                wall += System.nanoTime() - began;
                cpu += clock.getCurrentThreadCpuTime() - used;
                for (int row = 0; row < test.numInstances(); row++) {
                    double guess = model.classifyInstance(test.instance(row));
                    if (guess == test.instance(row).classValue()) right++;
                }
            }
            System.out.println(right / folds.length + " " + wall / 1e9 + " " + cpu / 1e9);
        }
    }
}
"""


def read_arff(path):
    """The features, the class, and which features are nominal."""
    header, body = re.split(r"(?im)^@data\s*$", path.read_text())
    attributes = re.findall(r"(?im)^@attribute.*", header)
    nominal = [index for index, line in enumerate(attributes) if "{" in line]
    lines = [line for line in body.splitlines() if line.strip() and not line.startswith("%")]
    cells = np.array([[cell.strip(" '\t") for cell in line.split(",")] for line in lines])
    table = np.full(cells.shape, np.nan)
    for index, column in enumerate(cells.T):
        known = column != "?"
        codes = np.unique(column[known], return_inverse=True)[1]
        table[known, index] = codes if index in nominal else column[known].astype(float)
    return table[:, :-1], table[:, -1].astype(int), nominal[:-1]


def fold_numbers(y, seed):
    folds = np.empty(len(y), int)
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(y, y))
    for fold, (_, test) in enumerate(splits):
        folds[test] = fold
    return folds


def timed_fit(model, X, y):
    """Wall and CPU seconds."""
    began, used = time.perf_counter(), time.process_time()
    model.fit(X, y)
    return np.array([time.perf_counter() - began, time.process_time() - used])


def ours(model, X, y, folds):
    right, seconds = 0, np.zeros(2)
    for fold in range(FOLDS):
        test = folds == fold
        seconds += timed_fit(model, X[~test], y[~test])
        right += (model.predict(X[test]) == y[test]).sum()
    return right / len(y), *seconds


def wekas(peer, path, folder):
    command = ["java", "-cp", f"{JAR}:{folder}", "Driver", path, folder / "folds", *peer.split()]
    return np.array(subprocess.check_output(command).split(), float).reshape(-1, 3)


def summary(repeats):
    """Mean accuracy in percent, and milliseconds a fit in the quickest, and so warm, repeat."""
    repeats = np.array(repeats)
    return 100 * repeats[:, 0].mean(), *(1000 * repeats[:, 1:].min(axis=0) / FOLDS)


def compare(folder, kinds):
    (folder / "Driver.java").write_text(DRIVER)
    subprocess.run(["javac", "-cp", JAR, folder / "Driver.java"], check=True)
    print("| Classifier | Set | Weka % | Ours % | Weka ms | Ours ms | Speed, wall | Speed, CPU |")
    print("|---" * 8 + "|")
    for kind in kinds:
        accuracies = []
        for name in SETS:
            X, y, nominal = read_arff(EXAMPLES / f"{name}.arff")
            repeats = [fold_numbers(y, seed) for seed in range(REPEATS[kind])]
            np.savetxt(folder / "folds", repeats, fmt="%d")
            weka = summary(wekas(PEERS[kind], EXAMPLES / f"{name}.arff", folder))
            own = summary([ours(kind(categorical=nominal), X, y, folds) for folds in repeats])
            accuracies.append((weka[0], own[0]))
            print(
                f"| {kind.__name__} | {name} | {weka[0]:.1f} | {own[0]:.1f} | {weka[1]:.1f} "
                f"| {own[1]:.1f} | {weka[1] / own[1]:.1f}× | {weka[2] / own[2]:.1f}× |",
                flush=True,
            )
        means = np.mean(accuracies, axis=0)
        print(f"| {kind.__name__} | mean | {means[0]:.1f} | {means[1]:.1f} | | | | |")


def made_up(rows, features):
    """Two classes. Every column says a little, and every other one is mostly zero."""
    random = np.random.default_rng(0)
    y = (random.random(rows) < 0.3).astype(int)
    X = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    X += y[:, None] * random.uniform(-0.6, 0.6, features)
    X[:, ::2] = np.maximum(X[:, ::2] - 1.5, 0)
    return X, y


def time_large():
    for kind in PEERS:
        kind().fit(*made_up(500, 5))
        for rows, features in ((5_000, 60), (20_000, 80), (100_000, 100)):
            wall, cpu = timed_fit(kind(), *made_up(rows, features))
            print(f"{kind.__name__}, {rows:,} by {features}: {wall:.2f} s, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    if "--large" in sys.argv:
        time_large()
    elif JAR.exists() and EXAMPLES.exists() and shutil.which("javac"):
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch), [kind for kind in PEERS if kind.__name__ in sys.argv] or PEERS)
    else:
        print("Skipped: Weka or javac is not there (apt-get install weka default-jdk-headless).")
