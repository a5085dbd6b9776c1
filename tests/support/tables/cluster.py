"""A table on PostgreSQL at which one core only listens, and another, a worker, runs every scene."""

import asyncio
from contextlib import closing
from unittest.mock import patch

import psycopg

from bot.app.serve import connections_for
from bot.app.wiring import assemble
from bot.cluster.jobs import Jobs
from tests.support.standins.serving import eventually


class Clustered:
    def __init__(self, model, folder, address):
        super().__init__(model, folder)
        self.variables["GREENROOM_DATABASE_URL"] = address

    async def _boot(self, settings, stack):
        self._database = stack.enter_context(closing(psycopg.connect(settings.database_url, autocommit=True)))
        [connection] = connections_for(settings)
        stack.push_async_callback(connection.close)
        self.worker = await stack.enter_async_context(assemble(settings, [connection.platform]))
        await connection.log_in()
        self.worker.scheduler.serve(self.name)
        await eventually(lambda: self.rows("SELECT to_regclass('procrastinate_workers')") != [(None,)])
        work = Jobs._work

        async def only_in_the_worker(jobs):
            await (work(jobs) if jobs._store is self.worker.store else asyncio.Event().wait())

        stack.enter_context(patch.object(Jobs, "_work", only_in_the_worker))
        await super()._boot(settings, stack)

    async def rest(self):
        await self.heard()
        idle = "SELECT 1 FROM scenes WHERE woken > settled UNION SELECT 1 FROM procrastinate_jobs"
        await eventually(lambda: not (self.core.scheduler._background.tasks or self.rows(idle)))
        await self.heard()

    def rows(self, query, *parameters):
        cursor = self._database.execute(query.replace("?", "%s"), parameters or None)
        return cursor.fetchall() if cursor.description else []
