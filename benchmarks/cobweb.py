"""CobWeb against Weka's on the profiles of 15,000 simulated visits, and the contexts it recovers.

Both get the same profiles in the same order, acuity and cutoff. Weka is timed inside a warm JVM.
"""

import importlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from _shared import best_of
from sklearn.metrics import adjusted_rand_score

import footfall
from footfall.recommend.clusters import ACUITY, CUTOFF, find_classes
from footfall.recommend.cobweb import category_utility, grow
from footfall.recommend.contexts import profiled_visits

planted = importlib.import_module("recommend.planted")
JAR, VISITS = Path("/usr/share/java/weka.jar"), 15_000
# Prints the shortest of three builds in seconds, and the tree's nodes.
DRIVER = """
import java.nio.file.*;
import weka.clusterers.Cobweb;
import weka.core.Instances;

public class Driver {
    public static void main(String[] args) throws Exception {
        Instances profiles = new Instances(Files.newBufferedReader(Path.of(args[0])));
        double best = Double.MAX_VALUE;
        int nodes = 0;
        for (int run = 0; run < 3; run++) {
            Cobweb cobweb = new Cobweb();
            cobweb.setAcuity(Double.parseDouble(args[1]));
            cobweb.setCutoff(Double.parseDouble(args[2]));
            cobweb.buildClusterer(new Instances(profiles, 0));
            long began = System.nanoTime();
            for (int row = 0; row < profiles.numInstances(); row++)
                cobweb.updateClusterer(profiles.instance(row));
            cobweb.updateFinished();
            best = Math.min(best, (System.nanoTime() - began) / 1e9);
            nodes = cobweb.numberOfClusters();
        }
        System.out.println(best + " " + nodes);
    }
}
"""


def wekas(profiles):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        head = "".join(f"@attribute a{column} numeric\n" for column in range(profiles.shape[1]))
        head = f"@relation profiles\n{head}@data"
        np.savetxt(folder / "profiles.arff", profiles, "%.17g", ",", header=head, comments="")
        (folder / "Driver.java").write_text(DRIVER)
        command = ["java", "-cp", JAR, "Driver.java", "profiles.arff", str(ACUITY), str(CUTOFF)]
        seconds, nodes = subprocess.check_output(command, cwd=folder).split()[-2:]
    return float(seconds), int(nodes)


def count_nodes(tree):
    nodes = [0]
    for node in nodes:
        nodes += tree.children(node)
    return len(nodes)


def recovered(visits, **shape):
    log, items, truth = planted.shop(visits, **shape)
    model = footfall.Recommender("popular").fit(log, items=items)
    score = adjusted_rand_score(truth, planted.found_contexts(model, log))
    print(f"{visits:,} visits {shape}: ARI {score:.2f}, {model.live.contexts.names}")
    return model


if __name__ == "__main__":
    for shape in ({"sizes": (3, 6)}, {"noise": 0.3}, {"drivers": ("maker", "price")}):
        recovered(1_500, **shape)
    profiles = profiled_visits(recovered(VISITS).live.memory).shares
    ours, tree = best_of(3, lambda: grow(profiles, ACUITY, CUTOFF))
    utility = category_utility(tree.moments[tree.children(0)], ACUITY)
    whole = best_of(3, lambda: find_classes(profiles))[0]
    print(f"footfall: {ours:.3f} s for {count_nodes(tree):,} nodes, top utility {utility:.3f}")
    print(f"With cross-validation and the cut into contexts: {whole:.3f} s")
    if JAR.exists() and shutil.which("java"):
        theirs, nodes = wekas(profiles)
        print(f"Weka: {theirs:.3f} s for {nodes:,} nodes: {theirs / ours:.1f}× as long as our tree")
    else:
        print("Weka is not installed, so there is no comparison.")
