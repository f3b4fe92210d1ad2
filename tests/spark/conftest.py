import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def spark(tmp_path_factory):
    """Two executors, each a process of its own, that write only to a scratch folder."""
    pyspark = pytest.importorskip("pyspark")
    from pyspark.sql import SparkSession

    from duckdb_minhash.spark import register

    home = tmp_path_factory.mktemp("spark")  # workers keep their logs under SPARK_HOME
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", os.environ.get("SPARK_SCALA_VERSION", "2.13"))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # A short run gains nothing from the JVM's optimizing compiler.
        java = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": java,
            "spark.executor.extraJavaOptions": java,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.master.rest.enabled": "false",
            "spark.log.level": "OFF",
            "spark.locality.wait": "0",
            "spark.local.dir": str(home / "local"),
            "spark.sql.warehouse.dir": str(home / "warehouse"),
            "spark.sql.shuffle.partitions": "2",
        }
        session = SparkSession.builder.config(map=settings).getOrCreate()
        yield register(session)
        session.stop()


@pytest.fixture
def setting(spark):
    """Change Spark's settings for one test."""
    changed = []

    def change(name, value):
        changed.append(name)
        spark.conf.set(name, str(value))

    yield change
    for name in changed:
        spark.conf.unset(name)
