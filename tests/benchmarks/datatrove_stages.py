"""datatrove's four MinHash stages with their defaults, as a script: INPUT OUTPUT WORK CORES."""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter


def main(source, target, work, cores):
    cores = int(cores)
    signatures, buckets, drops = (f"{work}/{name}" for name in ("signatures", "buckets", "drops"))
    writer = JsonlWriter(target, compression=None)
    stages = [
        ([JsonlReader(source), minhash.MinhashDedupSignature(signatures)], cores),
        ([minhash.MinhashDedupBuckets(signatures, buckets)], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(buckets, drops)], 1),
        ([JsonlReader(source), minhash.MinhashDedupFilter(drops), writer], cores),
    ]
    for number, (pipeline, tasks) in enumerate(stages):
        logs = f"{work}/logs{number}"
        LocalPipelineExecutor(pipeline, tasks, min(cores, tasks), logging_dir=logs).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
