import { temporarySqlite } from "../../support/sqlite.js";
import { indexContract } from "./index-contract.js";

indexContract(async () => temporarySqlite());
