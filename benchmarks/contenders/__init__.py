"""The approval workload, written four times. Each module reads BENCHMARK_DATABASE, a SQLAlchemy address, and offers:

app, START_URL     the WSGI application and its start form
setup()            makes the tables, and gives the cookies that a user needs
log_sql(log)       appends each later statement to `log`
open_tasks(url)    the name and address of each open task, for the case whose start led to `url`
result(url)        the case's answers if it is complete, else None
"""
