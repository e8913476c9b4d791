use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use sigil_sandbox::{
    Body, FileError, FileReply, FileRequest, Host, Instance, KvIntent, KvReply, KvRequest,
    KvTicket, LogLevel, Returned,
};
use sigil_store::capability_log::LogWriter;

const NO_IO_AT_START: &str =
    "Top-level code cannot do I/O, here as on Cloudflare. Move it into the handler.";

/// The host of a module's top-level code, which runs at every page-in and so may only log.
pub(super) struct Starting(pub Option<LogWriter>);

#[async_trait]
impl Host for Starting {
    fn log(&self, level: LogLevel, message: String) {
        if let Some(log_writer) = &self.0 {
            log_writer.write(level, message);
        }
    }

    fn finished(&self, _: Duration) {}

    async fn fetch(&self, _: Request<Body>) -> Result<Response<Body>, String> {
        Err(NO_IO_AT_START.into())
    }

    async fn kv(&self, _: String, _: KvRequest) -> Result<KvReply, String> {
        Err(NO_IO_AT_START.into())
    }

    async fn call_dependency(&self, _: String, _: Bytes) -> Result<Returned, String> {
        Err(NO_IO_AT_START.into())
    }

    async fn file(&self, _: FileRequest) -> Result<FileReply, FileError> {
        Err(FileError::new(
            "EACCES",
            "files can be used only inside the handler, and a package's own files are not kept",
        ))
    }
}

/// Keeps an instance that has been replaced in its slot running until this call is over.
pub(super) struct KeepAlive {
    pub host: Arc<dyn Host>,
    pub _instance: Arc<Instance>,
}

#[async_trait]
impl Host for KeepAlive {
    fn log(&self, level: LogLevel, message: String) {
        self.host.log(level, message);
    }

    fn finished(&self, cpu_time: Duration) {
        self.host.finished(cpu_time);
    }

    async fn fetch(&self, request: Request<Body>) -> Result<Response<Body>, String> {
        self.host.fetch(request).await
    }

    fn kv_ticket(&self, request: KvIntent<'_>) -> Option<Arc<dyn KvTicket>> {
        self.host.kv_ticket(request)
    }

    async fn kv(&self, binding: String, request: KvRequest) -> Result<KvReply, String> {
        self.host.kv(binding, request).await
    }

    async fn call_dependency(&self, name: String, input: Bytes) -> Result<Returned, String> {
        self.host.call_dependency(name, input).await
    }

    async fn sql(&self, binding: String, statements: Bytes) -> Result<Bytes, String> {
        self.host.sql(binding, statements).await
    }

    async fn call_tool(
        &self,
        binding: String,
        tool: String,
        arguments: Bytes,
    ) -> Result<Bytes, String> {
        self.host.call_tool(binding, tool, arguments).await
    }

    async fn notify(&self, title: String, body: String) -> Result<(), String> {
        self.host.notify(title, body).await
    }

    async fn file(&self, request: FileRequest) -> Result<FileReply, FileError> {
        self.host.file(request).await
    }
}
