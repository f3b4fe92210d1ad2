from pages import run_page


def test_the_examples_run(spark, tmp_path):
    assert run_page("docs/spark.md", tmp_path)["spark"] is spark
